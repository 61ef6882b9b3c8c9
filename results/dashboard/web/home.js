// The first page: sweeps, running trials and workers.
import { ask } from "./api.js";
import { h } from "./dom.js";
import { badge, empty, runningTrials, section, simpleTable, sweepProgress, syntheticBadge } from "./parts.js";
import { linkTo, view } from "./view.js";

export const load = () => ask("status");

export function draw({ home, sweeps, workers, coordinator }) {
  const ticked = view.all("compare").filter((name) => sweeps.some((sweep) => sweep.name === name));
  const running = runningTrials(sweeps);
  return [
    h("div.title", null, h("h1", null, "Sweeps"), h("code.muted", null, home),
      sweeps.length > 1 && h("button", { id: "compare", disabled: ticked.length < 2, title: "Tick two sweeps or more", onclick: () => (location.hash = linkTo({ sweep: ticked })) }, "Compare")),
    sweeps.length === 0
      ? empty("Nothing has run here yet. Try ", h("code", null, "ablate run quickstart"), ", and it will appear.")
      : h("ul.card.sweeps", null, sweeps.toReversed().map((sweep) => sweepItem(sweep, sweeps.length > 1 && ticked))),
    running && section("Running now", running),
    section("Workers", workers.length > 0 ? workerTable(workers) : empty(coordinator ? "No worker has joined." : "None: no coordinator is running.")),
  ];
}

const sweepItem = (sweep, ticked) =>
  h("li", null,
    h("div.title", null,
      ticked && h("input", { id: `compare-${sweep.name}`, type: "checkbox", checked: ticked.includes(sweep.name), "aria-label": `Compare ${sweep.name}`,
        onchange: ({ target }) => view.change({ compare: target.checked ? [...ticked, sweep.name] : ticked.filter((name) => name !== sweep.name) }) }),
      h("a", { href: linkTo({ sweep: sweep.name }) }, sweep.name), badge(sweep.state), syntheticBadge(sweep.synthetic && "synthetic data")),
    sweepProgress(sweep));

const workerTable = (workers) =>
  simpleTable(["worker", "host", "devices", "busy slots", "declines"], workers.map((w) => [
    w.name, w.host, w.devices.join(", "), `${w.busy} of ${w.slots}`,
    Object.entries(w.refuses ?? {}).map(([sweep, why]) => h("div.wrap", null, `${sweep}: ${why}`)),
  ]));
