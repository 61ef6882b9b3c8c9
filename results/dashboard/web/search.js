// What a search has found: how much each parameter matters, and the trade-off between two metrics.
import { contentWidth } from "./chart.js";
import { h } from "./dom.js";
import { brief } from "./format.js";
import { empty } from "./parts.js";
import { extent, scale, tickLabel } from "./scale.js";
import { linkTo } from "./view.js";

export const importanceCards = ({ metrics }) =>
  h("div.importances", null, metrics.map(({ title, parameters, notes }) => parameters.length === 0 ? empty(notes) :
    h("div.card", null, h("div.scroll", null, h("table.importance", null,
      h("thead", null, h("tr", null, h("th", null, "parameter"), h("th", null, `share of the variance of ${title}`), h("th", null, "mean by value"))),
      h("tbody", null, parameters.map((parameter) => h("tr", null,
        h("th", { scope: "row" }, parameter.name),
        h("td", null, h("span.steps", null, h("span.meter", { "aria-hidden": "true" }, h("i.running", { style: `width: ${100 * parameter.share}%` })), h("b", null, `${Math.round(100 * parameter.share)}%`))),
        h("td", null, profile(parameter, extent(parameters.flatMap(({ means }) => means))))))))),
      h("footer.muted", null, notes.join(" ")))));

// profile draws the mean at each value of a parameter. All of a metric's have one scale.
function profile({ values, means }, range) {
  const [width, height] = [280, 64];
  if (!range) return null;
  const [x, y] = [(i) => ((i + 0.5) * width) / values.length, scale(range, [height - 20, 5])];
  const every = Math.ceil(values.length / 4);
  const points = means.map((mean, i) => [i, mean]).filter(([, mean]) => mean !== null);
  return h("svg.series", { width, height },
    h("path.line", { d: `M${points.map(([i, mean]) => `${x(i)},${y(mean)}`).join("L")}` }),
    points.map(([i, mean]) => h("circle", { cx: x(i), cy: y(mean), r: 3.5 }, h("title", null, `${values[i]}: ${brief(mean)}`))),
    values.map((value, i) => i % every === 0 && h("text", { x: x(i), y: height - 3, "text-anchor": i === 0 && every > 1 ? "start" : "middle" }, value.slice(0, 10), h("title", null, value))));
}

// tradeOff has a dot for each finished row. Those on the Pareto front are coloured.
export function tradeOff({ columns, rows, objectives }) {
  const [i, j] = objectives.map((metric) => columns.findIndex((column) => column.metric === metric));
  if (objectives.length < 2) return empty("A trade-off needs two metrics with a direction. Choose them under Metrics.");
  const dots = rows.filter((row) => !row.provisional && row.values[i] !== null && row.values[j] !== null).sort((a, b) => a.values[i] - b.values[i]);
  if (dots.length === 0) return empty("No row has finished with both values yet.");
  const [width, height, left, bottom] = [contentWidth() - 2, 360, 64, 316];
  const x = scale(extent(dots.map((row) => row.values[i])), [left + 12, width - 28]);
  const y = scale(extent(dots.map((row) => row.values[j])), [bottom - 12, 40]);
  const title = (k) => columns[k].group || columns[k].name;
  const front = dots.filter((row) => row.front);
  return h("div.card.front", null,
    h("svg", { id: "front", width, height, "aria-label": `${title(j)} against ${title(i)}` },
      h("text.name", { x: 14, y: 22 }, title(j)), h("text.name", { x: width - 14, y: height - 8, "text-anchor": "end" }, title(i)),
      y.ticks(5).map((tick) => h("g.tick", { transform: `translate(0 ${Math.round(y(tick)) + 0.5})` },
        h("line", { x1: left, x2: width - 14 }), h("text", { x: left - 6, dy: 4, "text-anchor": "end" }, tickLabel(tick)))),
      x.ticks(Math.floor(width / 110)).map((tick) => h("text", { x: x(tick), y: bottom + 14, "text-anchor": "middle" }, tickLabel(tick))),
      objectives.length === 2 && front.length > 1 && h("path", { d: `M${front.map((row) => `${x(row.values[i])},${y(row.values[j])}`).join("L")}` }),
      [...dots.filter((row) => !row.front), ...front].map((row) => h("a", { href: linkTo({ sweep: row.sweep, trial: row.trials[0][0] }), svg: true },
        h("circle", { class: row.front ? "running" : row.infeasible ? "infeasible" : "queued", cx: x(row.values[i]), cy: y(row.values[j]), r: 5 },
          h("title", null, `${row.name}\n${title(i)} ${row.texts[i]}\n${title(j)} ${row.texts[j]}`))))),
    h("footer", null, h("p.tally", null, h("span.running", null, `on the Pareto front of ${objectives.join(", ")}`), h("span.queued", null, "beaten by another row")),
      dots.some((row) => row.infeasible) && h("span.muted", null, "A ring breaks a constraint.")));
}
