// Which rows have their curves drawn, and in which colours.
import { view } from "./view.js";

const colours = 10;
const [leaders, newcomers] = [8, 3];

// keys has the chosen rows by colour. A row that was unticked leaves a gap, so that the others keep theirs.
function keys(table) {
  if (view.get("pick") !== null) return view.all("pick");
  const i = table.columns.findIndex((column) => column.metric === table.lead);
  const score = (row) => (row.values[i] == null ? -Number.MAX_VALUE : row.values[i] * table.columns[i].direction);
  const has = (row, test) => row.trials.some(([, , state]) => test(state));
  const running = table.rows.filter((row) => has(row, (state) => state === "running")).slice(0, newcomers);
  const best = table.rows.filter((row) => has(row, (state) => state !== "queued" && state !== "paused" || row.values[i] != null))
    .sort((a, b) => !!a.provisional - !!b.provisional || Math.sign(score(b) - score(a)));
  const bySweep = [...Map.groupBy(best, (row) => row.sweep).values()]; // each has its share of the leaders
  const leading = best.slice(0, leaders).flatMap((_, rank) => bySweep.map((rows) => rows[rank])).filter(Boolean);
  return keepColours([...new Set([...running, ...leading])].slice(0, leaders).map((row) => row.key));
}

// keepColours leaves a leader the colour that it had, after a reload too.
function keepColours(wanted) {
  const memory = `colours ${view.all("sweep")}`;
  let kept = JSON.parse(sessionStorage[memory] ?? "[]").map((key) => (wanted.includes(key) ? key : "-"));
  for (const key of wanted) if (!kept.includes(key)) kept = added(kept, key);
  sessionStorage[memory] = JSON.stringify(kept);
  return kept;
}

const added = (list, key) => (list.includes("-") ? list.with(list.indexOf("-"), key) : [...list, key]);

export function chosenSeries(table) {
  const chosen = keys(table);
  return table.rows.filter((row) => chosen.includes(row.key)).map((row) => ({
    key: row.key,
    name: view.get("seeds") ? `${row.name} seed=${row.trials[0][1]}` : row.name,
    ids: row.trials.map(([id]) => id).join(",") + `@${row.sweep}`,
    colour: `var(--series-${chosen.indexOf(row.key) % colours})`,
  }));
}

export function toggle(table, row) {
  const [chosen, key] = [keys(table), row.key];
  view.change({ pick: chosen.includes(key) ? chosen.with(chosen.indexOf(key), "-") : added(chosen, key) });
}
