// A trial's pictures and sounds at a chosen step, over a strip of how they changed.
import { url } from "./api.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { view } from "./view.js";

const stripLength = 12;

export function mediaViewer({ sweep, id, media, attempts }) {
  const steps = [...new Set(media.map((m) => m.step))].sort((a, b) => a - b);
  const wanted = view.get("step") === null ? Infinity : Number(view.get("step"));
  const index = Math.max(0, steps.findLastIndex((step) => step <= wanted));
  const choose = (step) => view.change({ step: step === steps.at(-1) ? null : step }); // the last one follows the trial
  // A later attempt may report another file at the same step.
  const source = ({ name, step }) => url("media", { sweep, trial: id, name, step, attempt: attempts.length });
  const histories = [...Map.groupBy(media, (m) => m.name).values()];
  const of = (kind) => histories.filter(([first]) => first.mime.startsWith(kind));
  const current = (history) => history.findLast((m) => m.step <= steps[index]) ?? history[0];
  const changing = of("image/").findLast((history) => history.length > 1) ?? [];
  return h("div.card.padded.viewer", null,
    h("div.pictures", null, of("image/").map(current).map((m) =>
      h("figure", null, h("img", { id: `picture-${m.name}`, src: source(m), alt: `${m.name} at step ${m.step}` }), h("figcaption", null, m.name)))),
    h("div.timeline", null,
      h("label.slider", null, h("b", null, `Step ${count(steps[index])}`),
        h("input", { id: "step", type: "range", min: 0, max: steps.length - 1, value: index, disabled: steps.length < 2,
          "aria-valuetext": `step ${steps[index]}`, oninput: ({ target }) => choose(steps[target.value]) })),
      h("div.strip", null, spaced(changing).map((m) =>
        h("button", { id: `step-${m.step}`, "aria-pressed": String(m === current(changing)), onclick: () => choose(m.step) },
          h("img", { src: source(m), alt: `${m.name} at step` }), count(m.step)))),
      h("div.sounds", null, of("audio/").map(current).map((m) =>
        h("figure", null, h("figcaption", null, m.name), h("audio", { id: `sound-${m.name}`, controls: true, src: source(m), "aria-label": m.name }))))));
}

// spaced takes evenly spaced items, with the first and the last.
const spaced = (items) =>
  items.length <= stripLength ? items : Array.from({ length: stripLength }, (_, i) => items[Math.round((i * (items.length - 1)) / (stripLength - 1))]);
