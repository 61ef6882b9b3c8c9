// Pause, resume, cancel and retry, in a tab that was opened with the link that steers.
import { post } from "./api.js";
import { h } from "./dom.js";
import { view } from "./view.js";

// takeToken keeps the token for this tab alone, and out of the address that people copy.
export function takeToken() {
  if (view.get("steer") === null) return;
  sessionStorage.steering = JSON.stringify([location.pathname, view.get("steer")]);
  history.replaceState(null, "", view.link({ steer: null }));
}

function token() {
  const [path, token] = JSON.parse(sessionStorage.steering ?? "[]");
  return path === location.pathname && token;
}

async function steer(verb, target) {
  if (verb === "cancel" && !confirm(`Cancel ${target.trial ? "this trial" : `the unfinished trials of ${target.sweep}`}? What was reported stays, and Retry queues ${target.trial ? "it" : "them"} again.`)) return;
  await post("steer", { verb, ...target }, { "Ablate-Steering": token() });
  dispatchEvent(new Event("steered"));
}

// buttons takes, for each verb, whether it would do anything.
const buttons = (target, possible) =>
  token() && h("span.controls.steering", null, Object.entries(possible).map(([verb, useful]) =>
    h("button", { class: verb, disabled: !useful, onclick: () => steer(verb, target) }, verb[0].toUpperCase() + verb.slice(1))));

export function sweepSteering({ name, state, counts, paused }) {
  const active = state === "running" || state === "not running";
  return buttons({ sweep: name }, {
    pause: active,
    resume: state === "paused" || state === "aborted" || paused > 0,
    cancel: active || state === "paused" || state === "aborted",
    retry: counts.failed + counts.cancelled > 0 || state === "cancelled",
  });
}

export function trialSteering({ sweep, id, state, held }) {
  const unfinished = ["running", "queued", "paused"].includes(state);
  return buttons({ sweep, trial: id }, { pause: unfinished && !held, resume: unfinished && held, cancel: unfinished, retry: !unfinished && state !== "done" });
}
