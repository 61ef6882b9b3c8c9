// Line charts with a band over seeds. A series is {key, name, colour, points: [[step, mean, deviation]]}.
import { h } from "./dom.js";
import { brief, count } from "./format.js";
import { choice } from "./parts.js";
import { extent, scale, tickLabel } from "./scale.js";
import { view } from "./view.js";

const margin = { right: 22, top: 8, bottom: 24 };
const [gap, leastWidth, height] = [12, 330, 190];

// contentWidth is that of the page between its margins.
export function contentWidth() {
  const page = Math.min(document.documentElement.clientWidth, 1500);
  return page - (page < 700 ? 24 : 48);
}

// zoom is the steps that all charts show, as {from, to}. It is empty for all of them.
export function zoom() {
  const [from, to] = (view.get("zoom") ?? "").split(":").map((text) => parseInt(text));
  return from < to ? { from, to } : {};
}

const setZoom = (from, to) => view.change({ zoom: `${Math.floor(from)}:${Math.ceil(to)}` });
const unzoom = () => view.change({ zoom: null });

export const chartControls = () => [
  h("button", { id: "unzoom", disabled: !view.get("zoom"), title: "Drag across a chart to zoom in", onclick: unzoom }, "All steps"),
  choice("Scale", "log", [["", "Linear"], ["1", "Log"]]),
  h("label.slider", null, "Smooth", h("input", { id: "smooth", type: "range", min: 0, max: 0.95, step: 0.05, value: view.get("smooth") ?? 0,
    oninput: ({ target }) => view.change({ smooth: Number(target.value) || null }) })),
];

// chartGrid fills rows evenly: six charts make two rows of three, not four and two.
export function chartGrid(charts, seriesOf) {
  const most = Math.max(1, Math.floor((contentWidth() + gap) / (leastWidth + gap)));
  const columns = Math.ceil(charts.length / Math.ceil(charts.length / most));
  const width = Math.floor((contentWidth() - gap * (columns - 1)) / columns) - 2;
  return h("div.charts", { style: `grid-template-columns: repeat(${columns}, minmax(0, 1fr))` },
    charts.map((c) => chart(c, seriesOf(c.metric), width, columns < 3 && most > 2 ? 1.4 * height : height)));
}

// highlight fades every series but one, in all charts.
export function highlight(key) {
  const all = [...document.querySelectorAll(".series")];
  const drawn = all.some((series) => series.dataset.key === key);
  for (const series of all) series.classList.toggle("faded", drawn && series.dataset.key !== key);
}

// smoothed is an exponential moving average, corrected so that it does not start from zero.
function smoothed(points, weight) {
  let [sum, total] = [0, 0];
  return points.map(([step, mean, deviation]) => {
    if (mean === null) return [step, null, null];
    [sum, total] = [sum * weight + mean, total * weight + 1];
    return [step, sum / total, deviation];
  });
}

function chart({ metric, title, value }, raw, width, height) {
  const weight = Math.min(0.95, Math.max(0, Number(view.get("smooth")) || 0));
  const series = raw.map((s) => ({ ...s, points: smoothed(s.points, weight) }));
  const points = series.flatMap((s) => s.points).filter(([, mean]) => mean !== null);
  const log = !!view.get("log") && points.every(([, mean]) => mean > 0);
  const band = ([, mean, deviation]) => [log ? Math.max(mean - deviation, (mean * mean) / (mean + deviation)) : mean - deviation, mean + deviation];
  const caption = h("figcaption", null, title, view.get("log") && !log && h("span.muted", null, "linear"), value && h("b", null, value));
  if (points.length === 0) return h("figure.card.chart", null, caption, h("p.empty", null, view.get("zoom") ? "No finite values at these steps" : "No finite values yet"));

  const [right, bottom] = [width - margin.right, height - margin.bottom];
  const y = scale(extent(points.flatMap(band)), [bottom - 6, margin.top], log);
  const left = 18 + 7 * Math.max(4, ...y.ticks(5).map((tick) => tickLabel(tick).length));
  const range = "from" in zoom() ? Object.values(zoom()) : extent(series.flatMap((s) => s.points.map(([step]) => step)));
  const x = scale(range, [left + 4, right]);
  const steps = [...new Set(points.map(([step]) => step))].sort((a, b) => a - b);
  return h("figure.card.chart", { "data-metric": metric }, caption,
    h("svg", { id: `chart-${metric}`, width, height, tabindex: 0, role: "img",
      "aria-label": `${title} by step. The arrow keys read its values, + zooms in, and Escape shows all steps.`,
      ...handlers(steps, x, range, (svg, step) => inspect(svg, series, step, x, y, bottom)) },
      y.ticks(5).map((tick) => h("g.tick", { transform: `translate(0 ${Math.round(y(tick)) + 0.5})` },
        h("line", { x1: left, x2: right }), h("text", { x: left - 6, dy: 4, "text-anchor": "end" }, tickLabel(tick)))),
      x.ticks(Math.floor(width / 90)).filter(Number.isInteger).map((tick) => h("text", { x: x(tick), y: height - 8, "text-anchor": "middle" }, tickLabel(tick))),
      h("g", null, series.map((s) => drawSeries(s, x, y, band))),
      h("g.cursor", { own: true })),
    h("div.tip", { own: true, "aria-live": "polite" }));
}

// handlers read values and zoom. The svg keeps the pointer's pixel, the step that is read, and the pixel where a drag began.
function handlers(steps, x, [first, last], inspect) {
  const show = (svg) => inspect(svg, svg.pointer != null ? nearest(steps, x.invert(svg.pointer)) : svg.inspected != null ? nearest(steps, svg.inspected) : null);
  const pixel = (event) => Math.min(x(last), Math.max(x(first), event.clientX - event.currentTarget.getBoundingClientRect().left));
  const set = (svg, state) => show(Object.assign(svg, state));
  const leave = ({ currentTarget }) => set(currentTarget, { pointer: null, inspected: null, dragFrom: null });
  return {
    drawn: show, // with the new values
    onpointermove: (event) => set(event.currentTarget, { pointer: pixel(event) }),
    onpointerleave: leave, onpointercancel: leave, onblur: leave, ondblclick: unzoom,
    onpointerdown(event) {
      if (event.button !== 0) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      set(event.currentTarget, { pointer: pixel(event), dragFrom: pixel(event) });
    },
    onpointerup(event) {
      const ends = [event.currentTarget.dragFrom ?? pixel(event), pixel(event)].sort((a, b) => a - b);
      set(event.currentTarget, { dragFrom: null });
      if (ends[1] - ends[0] > 8) setZoom(...ends.map(x.invert));
    },
    onkeydown(event) {
      const svg = event.currentTarget;
      const [move, at] = [{ ArrowLeft: -1, ArrowRight: 1 }[event.key], steps.indexOf(svg.inspected)];
      const middle = steps[at] ?? last;
      if (event.key === "+") setZoom((first + middle) / 2, (middle + last) / 2);
      if (event.key === "Escape") unzoom();
      if (!move) return;
      event.preventDefault();
      set(svg, { pointer: null, inspected: steps[at < 0 ? steps.length - 1 : at + move] ?? steps[at] });
    },
  };
}

// drawSeries breaks the line where a value is not finite.
function drawSeries({ key, colour, points }, x, y, band) {
  const runs = [[]];
  for (const point of points) point[1] === null ? runs.push([]) : runs.at(-1).push(point);
  const path = (run, value) => run.map((point) => `${x(point[0]).toFixed(1)},${y(value(point)).toFixed(1)}`).join("L");
  return h("g.series", { "data-key": key, style: `color: ${colour}` }, runs.filter((run) => run.length > 0).map((run) => [
    run.some(([, , deviation]) => deviation > 0) && h("path.band", { d: `M${path(run, (p) => band(p)[1])}L${path(run.toReversed(), (p) => band(p)[0])}Z` }),
    h("path.line", { d: `M${path(run, (p) => p[1])}` }),
    h("circle", { cx: x(run.at(-1)[0]), cy: y(run.at(-1)[1]), r: 2.5 }),
  ]));
}

const nearest = (values, target) => values.reduce((best, value) => (Math.abs(value - target) < Math.abs(best - target) ? value : best));

// inspect marks each series at a step and lists the values, or with null takes that away.
function inspect(svg, series, step, x, y, bottom) {
  svg.inspected = step;
  const found = step === null ? [] : series
    .map((s) => ({ ...s, point: s.points.findLast(([at]) => at <= step) }))
    .filter(({ point, points }) => point?.[1] != null && points.at(-1)[0] >= step)
    .sort((a, b) => b.point[1] - a.point[1]);
  const [cursor, tip] = [svg.querySelector(".cursor"), svg.nextSibling];
  cursor.replaceChildren();
  tip.replaceChildren();
  if (svg.dragFrom != null && svg.pointer != null) {
    cursor.append(h("rect.brush", { x: Math.min(svg.dragFrom, svg.pointer), width: Math.abs(svg.dragFrom - svg.pointer), y: margin.top, height: bottom - margin.top }));
  }
  if (found.length === 0) return;
  cursor.append(h("line", { x1: x(step), x2: x(step), y1: margin.top, y2: bottom }),
    ...found.map(({ point, colour }) => h("circle", { cx: x(point[0]), cy: y(point[1]), r: 3.5, style: `fill: ${colour}` })));
  const box = h("div.card", null, h("b", null, `step ${count(step)}`), found.map(({ point: [, mean, deviation], colour, name }) =>
    h("p", null, h("i", { style: `background: ${colour}` }), h("b", null, brief(mean)), deviation > 0 && `± ${brief(Number(deviation.toPrecision(2)))}`, h("span", null, name))));
  tip.append(box);
  const page = svg.getBoundingClientRect().left;
  const fitsRight = page + x(step) + box.offsetWidth + 24 < document.documentElement.clientWidth;
  box.style.left = `${fitsRight ? x(step) + 14 : Math.max(4 - page, x(step) - 14 - box.offsetWidth)}px`;
}
