// Parallel coordinates: a line for each row, through its parameters and metrics. Dragging along an axis narrows the table.
import { contentWidth } from "./chart.js";
import { h } from "./dom.js";
import { empty } from "./parts.js";
import { extent, scale, tickLabel } from "./scale.js";
import { view } from "./view.js";

const [height, top, bottom, side, leastGap] = [380, 44, 356, 84, 90];

// axesOf gives each axis a place(row) from 0 at its foot to 1 at its head, or null, and ticks as [place, text].
function axesOf(table) {
  table.axes ??= table.columns.flatMap((column, i) => {
    const shown = column.metric || (column.field && column.name !== "label");
    const axis = shown && (column.numeric ? numericAxis(table.rows, column, i) : !column.metric && wordAxis(table.rows, i));
    return axis ? [{ ...axis, name: column.metric ?? column.name, direction: column.direction }] : [];
  });
  return table.axes;
}

function numericAxis(rows, column, i) {
  const values = rows.map((row) => row.values[i]).filter((value) => value !== null);
  const range = extent(values);
  if (!range) return null;
  const levels = [...new Set(values)].sort((a, b) => a - b);
  const stepped = column.field && levels.length <= 10; // a grid's values are spaced evenly
  const place = stepped ? (value) => (levels.indexOf(value) + 0.5) / levels.length : scale(range, [0, 1], range[0] > 0 && levels[levels.length >> 1] < range[1] / 8);
  const ticks = stepped ? levels : place.ticks(5);
  return { place: (row) => (row.values[i] === null ? null : place(row.values[i])), ticks: ticks.map((tick) => [place(tick), tickLabel(tick)]) };
}

function wordAxis(rows, i) {
  const words = [...new Set(rows.map((row) => row.texts[i]))].sort();
  const places = new Map(words.map((word, j) => [word, 1 - (j + 0.5) / words.length]));
  const every = Math.ceil(words.length / 16);
  return { place: (row) => places.get(row.texts[i]), ticks: words.filter((_, j) => j % every === 0).map((word) => [places.get(word), word]) };
}

// brushes maps an axis's name to the part of it that is chosen.
const brushes = () => new Map(view.all("brush").map((text) => {
  const [low, high, ...name] = text.split(":");
  return [name.join(":"), [Number(low), Number(high)]];
}));

function setBrush(name, range) {
  const all = brushes();
  range ? all.set(name, range.map((end) => Math.min(1, Math.max(0, end)))) : all.delete(name);
  view.change({ brush: [...all].map(([axis, [low, high]]) => `${low.toFixed(3)}:${high.toFixed(3)}:${axis}`), page: null });
}

export function brushed(table) {
  const chosen = brushes();
  const tests = axesOf(table).filter((axis) => chosen.has(axis.name)).map((axis) => [axis, ...chosen.get(axis.name)]);
  return table.rows.filter((row) => tests.every(([axis, low, high]) => axis.place(row) !== null && axis.place(row) >= low && axis.place(row) <= high));
}

const toY = (place) => bottom - place * (bottom - top);

export function parallelCoordinates(table) {
  const axes = axesOf(table);
  if (axes.length < 2) return empty("Parallel coordinates need two parameters or metrics that have values.");
  const width = Math.max(contentWidth() - 2, 2 * side + leastGap * (axes.length - 1));
  const toX = (i) => Math.round(side + (i * (width - 1.7 * side)) / (axes.length - 1)) + 0.5;
  const lead = axes.findLast((axis) => axis.name === table.lead) ?? axes.at(-1);
  return h("div.card.parallel", null,
    h("div.scroll", null, h("div.layers", null,
      h("canvas", { style: `width: ${width}px; height: ${height}px`, width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio),
        drawn: (canvas) => drawLines(canvas, table, axes, toX, lead) }),
      h("svg", { width, height }, axes.map((axis, i) => drawAxis(axis, i, toX(i), toX(1) - toX(0)))))),
    h("footer", null,
      h("span.key.muted", null, lead.name, lead.direction ? ": worse" : ": low", h("i"), lead.direction ? "better" : "high"),
      h("span.muted", null, "Drag along an axis, or use its arrow keys, to narrow the table."),
      brushes().size > 0 && h("button", { id: "unbrush", onclick: () => view.change({ brush: null }) }, "Show all")));
}

function drawLines(canvas, table, axes, toX, lead) {
  const pen = canvas.getContext("2d");
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  const kept = new Set(brushed(table));
  const merit = (row) => (lead.place(row) === null ? -1 : lead.direction < 0 ? 1 - lead.place(row) : lead.place(row));
  const crowded = table.rows.length > 500; // thin, straight lines are drawn many times faster
  const ranked = table.rows.filter((row) => kept.has(row)).sort((a, b) => merit(a) - merit(b));
  pen.lineWidth = crowded ? 1 / devicePixelRatio : 1.8;
  for (const [i, row] of [...table.rows.filter((row) => !kept.has(row)), ...ranked].entries()) {
    const rank = (i - table.rows.length + ranked.length) / Math.max(1, ranked.length - 1);
    pen.globalAlpha = kept.has(row) ? Math.min(0.85, 6 / Math.sqrt(kept.size)) : Math.min(0.18, 2 / Math.sqrt(table.rows.length));
    pen.strokeStyle = kept.has(row) && merit(row) >= 0 ? `oklch(${0.55 + 0.23 * rank} 0.17 ${270 + 160 * rank})` : "#8a93a5";
    pen.beginPath();
    let previous = null;
    axes.forEach((axis, j) => {
      if (axis.place(row) === null) return;
      const [x, y] = [toX(j), toY(axis.place(row))];
      if (!previous || crowded) pen.lineTo(x, y);
      else pen.bezierCurveTo((previous.x + x) / 2, previous.y, (previous.x + x) / 2, y, x, y);
      previous = { x, y };
    });
    pen.stroke();
  }
}

let dragFrom = null;

function drawAxis({ name, ticks }, i, x, gap) {
  const range = brushes().get(name);
  const placeOf = (event) => (bottom - (event.clientY - event.currentTarget.ownerSVGElement.getBoundingClientRect().top)) / (bottom - top);
  const dragged = (event) => [dragFrom, placeOf(event)].sort((a, b) => a - b);
  const box = ([low, high]) => ({ y: toY(high) - 2, height: (high - low) * (bottom - top) + 4 });
  return h("g.axis", { transform: `translate(${x} 0)` },
    h("text.name", { y: 24, "text-anchor": "middle" }, shortened(name, Math.floor(Math.min(gap, 1.4 * side) / 6.8))),
    h("line", { y1: top, y2: bottom }),
    ticks.map(([place, text]) => [h("line", { x1: -4, y1: toY(place), y2: toY(place) }), h("text", { x: -7, y: toY(place) + 4, "text-anchor": "end" }, shortened(text, 14))]),
    h("rect.brush", { x: -7, width: 14, rx: 3, ...(range && box(range)) }),
    h("rect.handle", { id: `axis-${i}`, x: -16, width: 32, y: top - 10, height: bottom - top + 20, rx: 4, tabindex: 0, role: "application",
      "aria-label": `${name}: the up and down arrows move a range, and Escape clears it`,
      onpointerdown: (event) => {
        event.currentTarget.setPointerCapture(event.pointerId);
        dragFrom = placeOf(event);
      },
      onpointermove: (event) => {
        if (dragFrom === null) return;
        for (const [key, value] of Object.entries(box(dragged(event)))) event.currentTarget.previousSibling.setAttribute(key, value);
      },
      onpointerup: (event) => {
        if (dragFrom === null) return;
        const [low, high] = dragged(event);
        dragFrom = null;
        setBrush(name, high - low > 0.01 && [low, high]);
      },
      onkeydown: (event) => {
        const move = { ArrowUp: 0.125, ArrowDown: -0.125 }[event.key];
        if (event.key === "Escape") setBrush(name, null);
        if (!move) return;
        event.preventDefault();
        const shift = range && Math.min(1 - range[1], Math.max(-range[0], move));
        setBrush(name, range ? range.map((end) => end + shift) : move > 0 ? [0.75, 1] : [0, 0.25]);
      } }));
}

const shortened = (text, most) => ([...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text);
