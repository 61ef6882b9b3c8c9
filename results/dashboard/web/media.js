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
  // What was not reported at the chosen step says which earlier one it is from. Nothing comes from a later one.
  const current = (kind) => of(kind).map((history) => history.findLast((m) => m.step <= steps[index])).filter(Boolean);
  const caption = (m) => h("figcaption", null, m.name, m.step !== steps[index] && h("span.earlier", null, ` from step ${count(m.step)}`));
  const changing = of("image/").findLast((history) => history.length > 1) ?? [];
  const enlarged = current("image/").find((m) => m.name === view.get("picture"));
  return h("div.card.padded.viewer", null,
    h("div.pictures", null, current("image/").map((m) =>
      h("figure", null,
        h("button", { id: `enlarge-${m.name}`, title: "Show at full size", onclick: () => view.change({ picture: m.name }) },
          picture({ id: `picture-${m.name}`, src: source(m), alt: `${m.name} at step ${m.step}` })),
        caption(m)))),
    h("div.timeline", null,
      h("label.slider", null, h("b", null, `Step ${count(steps[index])}`),
        h("input", { id: "step", type: "range", min: 0, max: steps.length - 1, value: index, disabled: steps.length < 2,
          "aria-valuetext": `step ${steps[index]}`, oninput: ({ target }) => choose(steps[target.value]) })),
      h("div.strip", null, spaced(changing).map((m) =>
        h("button", { id: `step-${m.step}`, "aria-pressed": String(m.step === steps[index]), onclick: () => choose(m.step) },
          picture({ src: source(m), alt: `${m.name} at step` }), count(m.step)))),
      h("div.sounds", null, current("audio/").map((m) =>
        h("figure", { "data-key": m.name, held: (figure) => !figure.querySelector("audio").paused },
          caption(m), h("audio", { id: `sound-${m.name}`, controls: true, src: source(m), "aria-label": m.name }))))),
    enlarged && h("dialog.card", { drawn: (dialog) => dialog.open || dialog.showModal(), onclose: () => view.change({ picture: null }) },
      h("header", null, h("b", null, `${enlarged.name} at step ${count(enlarged.step)}`), h("button", { onclick: () => view.change({ picture: null }) }, "Close")),
      h("div", { tabindex: 0 }, picture({ id: "full-size", src: source(enlarged), alt: enlarged.name }))));
}

// picture keeps the pixels of a small one sharp, and shrinks a large one smoothly.
function picture(attributes) {
  const sharpen = (image) => image.classList.toggle("sharp", image.naturalWidth < image.width);
  return h("img", { ...attributes, drawn: sharpen, onload: ({ target }) => sharpen(target) });
}

// spaced takes evenly spaced items, with the first and the last.
const spaced = (items) =>
  items.length <= stripLength ? items : Array.from({ length: stripLength }, (_, i) => items[Math.round((i * (items.length - 1)) / (stripLength - 1))]);
