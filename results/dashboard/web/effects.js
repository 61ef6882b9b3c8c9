// What each factor does: a dot for the mean change, on a line for its confidence interval.
import { h } from "./dom.js";
import { empty } from "./parts.js";
import { extent, scale } from "./scale.js";

const [width, height] = [150, 22];

export function effectsTable({ metrics, contrasts }) {
  if (contrasts.length === 0) return empty("No two finished trials differ in one factor alone.");
  const scales = metrics.map((_, j) => {
    const [, reach] = extent(contrasts.flatMap(({ effects }) => [effects[j].mean, effects[j].low, effects[j].high]).map(Math.abs)) ?? [0, 1];
    return scale([-reach, reach], [5, width - 5]);
  });
  return h("div.card.effects", null,
    h("div.scroll", null, h("table", { id: "effects" },
      h("thead", null, h("tr", null, h("th", null, "factor"), h("th", null, "change"), h("th.number", null, "pairs"),
        metrics.map(({ title }) => [h("th.centred", null, title), h("th", null, "Δ")]))),
      h("tbody", null, contrasts.map(({ factor, from, to, pairs, effects }, i) =>
        h("tr", null,
          h("th", { scope: "row" }, contrasts[i - 1]?.factor !== factor && factor),
          h("td", null, h("span.muted", null, from || "none", " → "), to || "none"),
          h("td.number", null, pairs),
          effects.map((effect, j) => effectCells(effect, pairs, scales[j]))))))),
    h("footer", null, h("p.tally", null, h("span.done", null, "better"), h("span.failed", null, "worse"), h("span.running", null, "higher or lower, where neither is known to be better"),
      h("span.cancelled", null, "too close to call, or one pair"))));
}

function effectCells(effect, pairs, x) {
  const dropped = effect.pairs < pairs && h("span.dropped", null, `${pairs - effect.pairs} of ${pairs} pairs left out`);
  if (effect.pairs === 0) return [h("td"), h("td.change", null, dropped)];
  const middle = height / 2;
  return [
    h("td.centred", null, h("svg", { width, height, viewBox: `0 0 ${width} ${height}`, class: effect.verdict.replaceAll(" ", "-"), role: "img", "aria-label": effect.verdict },
      h("title", null, effect.verdict),
      h("line.zero", { x1: x(0), x2: x(0), y1: -12, y2: height + 12 }),
      effect.low !== null && h("line", { x1: x(effect.low), x2: x(effect.high), y1: middle, y2: middle }),
      h("circle", { cx: x(effect.mean), cy: middle, r: 4 }))),
    h("td.change", null, h("b", null, effect.text), h("span.spread", null, effect.interval), dropped),
  ];
}
