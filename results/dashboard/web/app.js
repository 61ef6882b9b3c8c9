// Loads the page that the URL names, draws it, and keeps it fresh.
import { forget, Refusal } from "./api.js";
import { h, patch } from "./dom.js";
import * as home from "./home.js";
import * as sweep from "./sweep.js";
import * as trial from "./trial.js";
import { linkTo, view } from "./view.js";

const pause = 1500; // ms between refreshes, and more if a refresh takes long
const root = document.getElementById("app");
let shown = {}; // place, page, data, and the trouble with the latest load
let latest = 0;
let timer;

async function load() {
  const [turn, started] = [++latest, performance.now()];
  const page = view.get("trial") ? trial : view.get("sweep") ? sweep : home;
  const place = JSON.stringify([view.get("sweep"), view.get("trial")]);
  let next = { place, page };
  clearTimeout(timer);
  try {
    next.data = await page.load();
  } catch (error) {
    next = { ...(shown.place === place ? shown : next), refusal: error instanceof Refusal && error.message, offline: !(error instanceof Refusal) };
  }
  if (turn !== latest) return;
  const moved = shown.place !== undefined && shown.place !== place;
  shown = next;
  if (moved) root.replaceChildren();
  draw();
  if (moved) {
    scrollTo(0, 0);
    root.querySelector("main").focus({ preventScroll: true });
  }
  timer = setTimeout(refresh, Math.max(pause, 4 * (performance.now() - started)));
}

function refresh() {
  if (document.hidden) return;
  forget();
  load();
}

function draw() {
  const { page, data, refusal, offline } = shown;
  if (!page) return;
  const [name, id] = [view.get("sweep") ?? data?.sweep, view.get("trial")?.slice(0, 8)];
  document.title = [id, name, "ablate"].filter(Boolean).join(" · ");
  patch(root,
    h("header.bar", null,
      h("nav", { "aria-label": "Breadcrumb" },
        h("a.brand", { href: "#" }, h("img", { src: "icon.svg", alt: "" }), "ablate"),
        name && h("a", { href: linkTo({ sweep: name }) }, name),
        id && h("span", null, id)),
      h("span.connection", { role: "status", class: offline && "offline" }, offline ? "Disconnected, retrying" : "Live"),
      h("button", { id: "theme", onclick: switchTheme }, dark() ? "Light" : "Dark")),
    h("main", { tabindex: -1 },
      h("div", { role: "alert", class: data && "toast" }, refusal && h("p.alert", null, refusal, " ", !data && h("a", { href: resetLink() }, "Start again"))),
      data && page.draw(data)));
}

// resetLink drops what may have caused a refusal: first the choices, then the place.
function resetLink() {
  const plain = linkTo({ sweep: view.get("sweep") });
  return plain === location.hash ? "#" : plain;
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
  draw();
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
addEventListener("resize", draw);
document.addEventListener("visibilitychange", refresh);
systemDark.addEventListener("change", draw);
applyTheme();
load();
