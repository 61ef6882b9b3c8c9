// Loads the page that the URL names, draws it, and keeps it fresh.
import { forget, Refusal } from "./api.js";
import { h, patch } from "./dom.js";
import * as home from "./home.js";
import { backTo, currentPlace, remember, restoreScroll } from "./place.js";
import { takeToken } from "./steer.js";
import * as sweep from "./sweep.js";
import * as trial from "./trial.js";
import { view } from "./view.js";

const [leastPause, mostPause] = [1500, 5000]; // ms between refreshes: more if a refresh takes long
const lateAfter = 3000; // ms without an answer
const root = document.getElementById("app");
let shown = {}; // place, hash, page, data, and the error of the latest load
let failure; // of what the user last asked for
let [latest, late] = [0, false];
let timer, lateTimer;

async function load() {
  takeToken();
  const [turn, started] = [++latest, performance.now()];
  const page = view.get("trial") ? trial : view.get("sweep") ? sweep : home;
  let next = { place: currentPlace(), hash: location.hash, page };
  if (shown.data && shown.place !== next.place) remember(shown.place, shown.hash);
  clearTimeout(timer);
  lateTimer ??= setTimeout(() => {
    late = true;
    shown.place === next.place || !shown.data ? draw() : patch(root.firstChild, ...bar());
  }, lateAfter);
  try {
    next.data = await page.load(shown.place === next.place ? shown.data : null);
  } catch (error) {
    next = { ...(shown.place === next.place ? shown : next), error };
  }
  if (turn !== latest) return;
  clearTimeout(lateTimer);
  const [first, moved] = [!shown.place, shown.place !== next.place];
  [shown, late, lateTimer] = [next, false, null];
  if (moved) root.replaceChildren();
  draw();
  if (moved) restoreScroll();
  if (moved && !first) root.querySelector("main").focus({ preventScroll: true });
  timer = setTimeout(refresh, Math.min(mostPause, Math.max(leastPause, 4 * (performance.now() - started))));
}

function refresh() {
  if (document.hidden) return;
  forget();
  load();
}

// trouble is why the page is not up to date, if it is not.
function trouble() {
  const { error, data, page } = shown;
  if (error instanceof Refusal && error.status === 403) return "This link has expired";
  if (error && !(error instanceof Refusal)) return "Disconnected, retrying";
  if (late || !page) return "Waiting for an answer";
  return (error || data.slip) && "Not updating";
}

function bar() {
  const [name, id] = [view.all("sweep").join(", ") || shown.data?.sweep, view.get("trial")?.slice(0, 8)];
  document.title = [id, name, "ablate"].filter(Boolean).join(" · ");
  return [
    h("nav", { "aria-label": "Breadcrumb" },
      h("a.brand", { href: "#" }, h("img", { src: "icon.svg", alt: "" }), "ablate"),
      name && h("a", { id: "crumb", href: id ? backTo(name) : location.hash, title: name }, name),
      id && h("span", null, id)),
    h("span.connection", { role: "status", class: trouble() && "offline" }, trouble() || "Live"),
    h("button", { id: "theme", onclick: switchTheme }, dark() ? "Light" : "Dark"),
  ];
}

function draw() {
  const { page, data, error } = shown;
  const dismiss = () => ((failure = null), draw());
  patch(root,
    h("header.bar", null, bar()),
    h("main", { tabindex: -1 },
      h("div", { role: "alert", class: data && "toast" },
        error instanceof Refusal && h("p.alert", null, error.message, " ", !data && h("a", { href: "#" }, "All sweeps")),
        failure && h("p.alert", null, failure, " ", h("button", { onclick: dismiss }, "Close"))),
      data && page.draw(data)));
}

const systemDark = matchMedia("(prefers-color-scheme: dark)");
const dark = () => (localStorage.theme ? localStorage.theme === "dark" : systemDark.matches);

// Switching back to the system's theme follows the system again.
function switchTheme() {
  localStorage.theme = dark() !== systemDark.matches ? "" : dark() ? "light" : "dark";
  applyTheme();
}

function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.theme ?? "";
  if (shown.page) draw();
}

function closeMenus(keep) {
  for (const menu of root.querySelectorAll("details.menu[open]")) if (!menu.contains(keep)) menu.open = false;
}

addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input[type=search]")) {
    event.preventDefault();
    document.getElementById("filter")?.focus();
  } else if (event.key === "Escape") {
    event.target.closest("details.menu")?.querySelector("summary").focus();
    closeMenus(null);
  }
});
addEventListener("pointerdown", (event) => closeMenus(event.target));
addEventListener("hashchange", refresh);
addEventListener("viewchange", load);
addEventListener("steered", refresh);
addEventListener("failure", ({ detail }) => ((failure = detail), draw()));
addEventListener("pagehide", () => shown.data && remember(shown.place, shown.hash));
addEventListener("resize", draw);
document.addEventListener("visibilitychange", refresh);
systemDark.addEventListener("change", draw);
history.scrollRestoration = "manual"; // the browser would try before the page has its data
applyTheme();
load();
