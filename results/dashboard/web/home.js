// The first page: sweeps, running trials and workers.
import { ask } from "./api.js";
import { h } from "./dom.js";
import { badge, empty, runningTrials, section, simpleTable, sweepProgress, syntheticBadge } from "./parts.js";
import { linkTo } from "./view.js";

export const load = () => ask("status");

export function draw({ home, sweeps, workers, coordinator }) {
  const running = runningTrials(sweeps);
  return [
    h("div.title", null, h("h1", null, "Sweeps"), h("code.muted", null, home)),
    sweeps.length === 0
      ? empty("Nothing has run here yet. Try ", h("code", null, "ablate run quickstart"), ", and it will appear.")
      : h("ul.card.sweeps", null, sweeps.toReversed().map(sweepItem)),
    running && section("Running now", running),
    section("Workers", workers.length > 0 ? workerTable(workers) : empty(coordinator ? "No worker has joined." : "None: no coordinator is running.")),
  ];
}

const sweepItem = (sweep) =>
  h("li", null,
    h("div.title", null, h("a", { href: linkTo({ sweep: sweep.name }) }, sweep.name), badge(sweep.state), syntheticBadge(sweep.synthetic && "synthetic data")),
    sweepProgress(sweep));

const workerTable = (workers) =>
  simpleTable(["worker", "host", "devices", "busy slots", "declines"], workers.map((w) => [
    w.name, w.host, w.devices.join(", "), `${w.busy} of ${w.slots}`,
    Object.entries(w.refuses ?? {}).map(([sweep, why]) => h("div.wrap", null, `${sweep}: ${why}`)),
  ]));
