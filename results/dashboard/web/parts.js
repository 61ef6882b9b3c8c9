// Pieces that several pages share.
import { h } from "./dom.js";
import { brief, count, duration } from "./format.js";
import { linkTo, view } from "./view.js";

export const states = ["done", "stopped", "cancelled", "failed", "running", "paused", "queued"];

export const badge = (state) => h("span.badge", { class: state.replaceAll(" ", "-") }, state);

export const syntheticBadge = (label) => label && h("span.badge.synthetic", null, label);

export const notes = (texts) => h("ul.notes", null, texts.map((text) => h("li", null, text)));

export const section = (title, ...content) => h("section", null, h("h2", null, title), content);

export const empty = (...content) => h("p.card.empty", null, content);

export const facts = (pairs) =>
  h("dl.card.padded.facts", null, pairs.map(([name, value]) => h("div", null, h("dt", null, name), h("dd", null, value))));

// simpleTable aligns the columns whose heading starts with # to the right.
export function simpleTable(headings, rows) {
  const align = (i) => ({ class: headings[i].startsWith("#") && "number" });
  return h("div.card.scroll", null, h("table", null,
    h("thead", null, h("tr", null, headings.map((heading, i) => h("th", { scope: "col", ...align(i) }, heading.replace("#", ""))))),
    h("tbody", null, rows.map((row) => h("tr", null, row.map((cell, i) => h("td", align(i), cell)))))));
}

// sweepProgress is a bar with a part for each state, over the same in words that lead to those trials.
export function sweepProgress(sweep) {
  const paused = sweep.state === "paused" ? sweep.counts.queued : Math.min(sweep.paused, sweep.counts.queued);
  const counts = { ...sweep.counts, paused, queued: sweep.counts.queued - paused };
  const present = states.filter((state) => counts[state] > 0);
  const undrawn = sweep.trials - present.reduce((sum, state) => sum + counts[state], 0);
  return h("div.progress", null,
    h("div.meter", { "aria-hidden": "true" },
      present.map((state) => h("i", { class: state, style: `flex-grow: ${counts[state]}` })),
      undrawn > 0 && h("i", { style: `flex-grow: ${undrawn}` })),
    h("p.tally", null,
      present.map((state) => h("span", { class: state }, h("a", { href: linkTo({ sweep: sweep.name, filter: state }) }, `${count(counts[state])} ${state}`))),
      sweep.seconds_left > 0 && h("em", null, `about ${duration(sweep.seconds_left)} left`)),
    h("p.reason", null, sweep.reason));
}

export function stepProgress({ step, steps }, state = "running") {
  if (!steps) return `step ${count(step)}`;
  return h("span.steps", null,
    h("span.meter", { "aria-hidden": "true" }, h("i", { class: state, style: `width: ${Math.min(100, (100 * step) / steps)}%` })),
    `${count(step)} / ${count(steps)}`);
}

let mostRunning = 0; // rows are kept for so many, so that the page does not jump as trials end and start

export function runningTrials(sweeps) {
  const rows = sweeps.flatMap((sweep) => sweep.running.map((t) => [
    h("a.id", { href: linkTo({ sweep: sweep.name, trial: t.id }) }, t.id.slice(0, 8)),
    [sweeps.length > 1 && h("span.muted", null, sweep.name, " / "), t.title],
    stepProgress(t),
    t.metric && [h("span.muted", null, t.metric, " "), brief(t.value)],
    t.rate > 0 && brief(Number(t.rate.toPrecision(3))),
    t.seconds_left > 0 && duration(t.seconds_left),
    t.worker,
  ]));
  mostRunning = sweeps.some((sweep) => sweep.state === "running") ? Math.max(mostRunning, rows.length) : rows.length;
  while (rows.length < mostRunning) rows.push([h("span.muted", null, "–"), ...Array(6).fill(null)]);
  return rows.length > 0 && h("div.running-trials", null, simpleTable(["running", "settings", "progress", "#latest", "#steps/s", "#left", "worker"], rows));
}

// choice is a row of buttons that set one value of the view. The default has the value "".
export function choice(label, name, options) {
  const chosen = view.get(name) ?? "";
  return h("div.choice", { role: "group", "aria-label": label }, options.map(([value, text]) =>
    h("button", { id: `${name}-${value}`, "aria-pressed": String(value === chosen), onclick: () => view.change({ [name]: value }) }, text)));
}

export const menu = (id, title, ...items) => h("details.menu", null, h("summary", { id }, title), h("div.card", null, items));
