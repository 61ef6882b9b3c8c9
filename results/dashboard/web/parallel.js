// Parallel coordinates: a line for each row, through its parameters and metrics. Dragging along an axis narrows the table.
import { active, axisName, brushed, brushes, covers, isRange, setBrush, spell, wordOf } from "./brush.js";
import { contentWidth } from "./chart.js";
import { h } from "./dom.js";
import { empty } from "./parts.js";
import { extent, scale, tickLabel } from "./scale.js";
import { view } from "./view.js";

const [height, top, bottom, side, leastGap] = [400, 56, 350, 84, 90];
const nowhere = -0.1; // the place, under its axis, of a value that is missing or not finite

// An axis runs from 0 at its foot to 1 at its head. It has place(row), which may be null, and ticks as [place, text].
// between(low, high) makes a brush of two places, and span(brush) is the way back. Both are null if nothing is covered.
function axesOf(table) {
  table.axes ??= table.columns.flatMap((column, i) => {
    if (!column.metric && !(column.field && column.name !== "label")) return [];
    const axis = column.numeric ? numericAxis(table.rows, column, i) : !column.metric && wordAxis(table.rows, i);
    return axis ? [{ ...axis, name: axisName(column), direction: column.direction, gaps: table.rows.some((row) => axis.place(row) === null) }] : [];
  });
  return table.axes;
}

function numericAxis(rows, column, i) {
  const levels = [...new Set(rows.map((row) => row.values[i]))].filter((value) => value !== null).sort((a, b) => a - b);
  if (levels.length === 0) return null;
  if (column.field && levels.length <= 10) return steppedAxis(levels, (row) => row.values[i]); // a grid's values are spaced evenly
  const range = extent(levels);
  const place = scale(range, [0, 1], range[0] > 0 && levels[levels.length >> 1] < range[1] / 8);
  const [least, most] = [place.invert(-0.03), place.invert(1.03)];
  const rounded = (at) => { // to about a pixel
    const digits = Math.ceil(Math.log10(Math.abs(place.invert(at) / (place.invert(at + 0.01) - place.invert(at))))) + 1;
    return Number(place.invert(at).toPrecision(Math.min(17, Math.max(2, digits))));
  };
  return {
    place: (row) => (row.values[i] === null ? null : place(row.values[i])),
    ticks: place.ticks(5).map((tick) => [place(tick), tickLabel(tick)]),
    between: (low, high) => [rounded(low <= 0 ? -0.02 : low), rounded(high >= 1 ? 1.02 : high)],
    span: (values) => (isRange(values) && values[1] >= least && values[0] <= most ? [place(Math.max(values[0], least)), place(Math.min(values[1], most))] : null),
  };
}

const wordAxis = (rows, i) => rows.length > 0 && steppedAxis([...new Set(rows.map((row) => wordOf(row, i)))].sort().reverse(), (row) => wordOf(row, i));

function steppedAxis(levels, valueOf) {
  const places = new Map(levels.map((level, j) => [level, (j + 0.5) / levels.length]));
  const [every, reach] = [Math.ceil(levels.length / 16), Math.min(0.05, 0.25 / levels.length)];
  return {
    place: (row) => places.get(valueOf(row)) ?? null,
    ticks: levels.filter((_, j) => j % every === 0).map((level) => [places.get(level), isRange(levels) ? tickLabel(level) : level]),
    stride: 1 / levels.length,
    between(low, high) {
      const within = levels.filter((level) => places.get(level) >= low && places.get(level) <= high);
      return within.length === 0 ? null : isRange(within) ? [within[0], within.at(-1)] : within.reverse();
    },
    span(values) {
      const ends = extent(levels.filter((level) => covers(values, level)).map((level) => places.get(level)));
      return ends && [ends[0] - reach, ends[1] + reach];
    },
  };
}

const toY = (place) => bottom - place * (bottom - top);

export function parallelCoordinates(table) {
  const axes = axesOf(table);
  const chosen = active(table).map((brush) => h("button.chip", { title: "Clear this range", onclick: () => setBrush(brush[0], null) }, spell(brush)));
  if (axes.length < 2) return empty("Parallel coordinates need two parameters or metrics that have values. ", chosen);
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
      table.rows.some((row) => row.provisional || lead.place(row) === null) && h("span.key.muted", null, h("i.unranked"), "not done, or no value"),
      chosen.length > 0 ? [chosen, h("button", { id: "unbrush", onclick: () => view.change({ brush: null }) }, "Show all")]
        : h("span.muted", null, "Drag along an axis, or use its arrow keys, to narrow the table.")));
}

// drawLines colours the finished rows by their rank, which equal values share. The best lie on top.
function drawLines(canvas, table, axes, toX, lead) {
  const pen = canvas.getContext("2d");
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  const kept = new Set(brushed(table));
  const merit = (row) => (row.provisional || lead.place(row) === null ? null : (lead.direction || 1) * lead.place(row));
  const merits = [...new Set(table.rows.map(merit))].filter((value) => value !== null).sort((a, b) => a - b);
  const ranks = new Map(merits.map((value, i) => [value, merits.length > 1 ? i / (merits.length - 1) : 0.5]));
  const rank = (row) => (kept.has(row) ? (ranks.get(merit(row)) ?? -1) : -2);
  const crowded = table.rows.length > 500; // thin, straight, solid lines are drawn many times faster
  pen.lineWidth = crowded ? 1 / devicePixelRatio : 1.8;
  for (const row of table.rows.toSorted((a, b) => rank(a) - rank(b))) {
    pen.globalAlpha = kept.has(row) ? Math.min(rank(row) < 0 ? 0.4 : 0.85, 6 / Math.sqrt(kept.size)) : Math.min(0.12, 2 / Math.sqrt(table.rows.length));
    pen.strokeStyle = rank(row) >= 0 ? `oklch(${0.55 + 0.23 * rank(row)} 0.17 ${270 + 160 * rank(row)})` : "#8a93a5";
    pen.setLineDash(merit(row) === null && !crowded ? [5, 3] : []);
    pen.beginPath();
    let previous = null;
    axes.forEach((axis, j) => {
      const [x, y] = [toX(j), toY(axis.place(row) ?? nowhere)];
      if (!previous || crowded) pen.lineTo(x, y);
      else pen.bezierCurveTo((previous.x + x) / 2, previous.y, (previous.x + x) / 2, y, x, y);
      previous = { x, y };
    });
    pen.stroke();
  }
}

let drag = null; // the axis's name, and the places where the drag began and has got to

function drawAxis({ name, ticks, gaps, between, span, stride = 0.125 }, i, x, gap) {
  const placeOf = (event) => Math.min(1, Math.max(0, (bottom - (event.clientY - event.currentTarget.ownerSVGElement.getBoundingClientRect().top)) / (bottom - top)));
  const dragged = () => [drag.from, drag.to].sort((a, b) => a - b);
  const showBrush = (group) => {
    const values = drag?.name === name ? between(...dragged()) : brushes().get(name);
    const places = drag?.name === name ? dragged() : values && span(values);
    group.replaceChildren(...(places ? brushMarks(places, values) : []));
  };
  return h("g.axis", { transform: `translate(${x} 0)` },
    label({ class: "name", y: 24, "text-anchor": "middle" }, name, Math.floor(Math.min(gap, 1.4 * side) / 6.8)),
    h("line", { y1: top, y2: bottom }),
    h("g", null, [...ticks, ...(gaps ? [[nowhere, "no value"]] : [])].map(([place, text]) =>
      [h("line", { x1: -4, y1: toY(place), y2: toY(place) }), label({ x: -9, y: toY(place) + 4, "text-anchor": "end" }, text, 12)])),
    h("g", { own: true, drawn: showBrush }),
    h("rect.handle", { id: `axis-${i}`, x: -9, width: 25, y: top - 10, height: bottom - top + 20, rx: 4, tabindex: 0, role: "application",
      "aria-label": `${name}: the up and down arrows move a range, and Escape clears it`,
      onpointerdown: (event) => {
        event.currentTarget.setPointerCapture(event.pointerId);
        drag = { name, from: placeOf(event), to: placeOf(event) };
      },
      onpointermove: (event) => {
        if (!drag) return;
        drag.to = placeOf(event);
        showBrush(event.currentTarget.previousSibling);
      },
      onpointercancel: () => (drag = null),
      onpointerup: () => {
        if (!drag) return;
        const [low, high] = dragged();
        drag = null;
        setBrush(name, high - low > 0.01 && between(low, high));
      },
      onkeydown: (event) => {
        const move = { ArrowUp: stride, ArrowDown: -stride }[event.key];
        if (event.key === "Escape") setBrush(name, null);
        if (!move) return;
        event.preventDefault();
        const range = brushes().has(name) && span(brushes().get(name));
        const [size, shift] = [Math.max(0.25, stride), range && Math.min(Math.max(0, 1 - range[1]), Math.max(Math.min(0, -range[0]), move))];
        const values = between(...(range ? range.map((end) => end + shift) : move > 0 ? [1 - size, 1] : [0, size]));
        if (values) setBrush(name, values);
      } }));
}

const brushMarks = ([low, high], values) => [
  h("rect.brush", { x: -7, width: 14, rx: 3, y: toY(high) - 2, height: (high - low) * (bottom - top) + 4 }),
  ...(values && isRange(values) ? [h("text.bound", { x: 11, y: toY(high) - 2 }, values[1]), h("text.bound", { x: 11, y: toY(low) + 10 }, values[0])] : []),
];

// label cuts a long text, and shows all of it under the pointer.
const label = (attributes, text, most) =>
  [...text].length > most ? h("text", attributes, `${[...text].slice(0, most - 1).join("")}…`, h("title", null, text)) : h("text", attributes, text);
