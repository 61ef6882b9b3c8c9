// Remembers, for this tab, how each page was left: its view and how far it was scrolled.
import { linkTo, view } from "./view.js";

export const currentPlace = () => JSON.stringify([view.all("sweep"), view.get("trial")]);

const scrollers = () => [...document.querySelectorAll(".scroll")];

export function remember(place, hash) {
  sessionStorage[`place ${place}`] = JSON.stringify({ hash, top: scrollY, lefts: scrollers().map((element) => element.scrollLeft) });
  const [sweeps, trial] = JSON.parse(place);
  if (!trial) for (const sweep of sweeps) sessionStorage[`view ${sweep}`] = hash;
}

// restoreScroll starts at the top, unless the page is as it was left.
export function restoreScroll() {
  const { hash, top, lefts } = JSON.parse(sessionStorage[`place ${currentPlace()}`] ?? "{}");
  if (hash !== location.hash) return scrollTo(0, 0);
  scrollTo(0, top);
  scrollers().forEach((element, i) => (element.scrollLeft = lefts[i] ?? 0));
}

// backTo is the link from a trial to its sweep.
export const backTo = (sweep) => sessionStorage[`view ${sweep}`] ?? linkTo({ sweep });
