import { query } from "./view.js";

export const url = (path, values) => `api/${path}?${query(values)}`;

const patience = 60_000; // ms, after which a question is asked anew

// Refusal is an answer that is no success, such as that to a filter with a slip in it.
export class Refusal extends Error {
  constructor(text, status) {
    super(text);
    this.status = status;
  }
}

async function send(address, options) {
  const response = await fetch(address, options);
  if (!response.ok) throw new Refusal((await response.text()).trim(), response.status);
  return response;
}

const answers = new Map(); // by path: the latest URL and its answer

// forget makes the next questions go to the server. Until then, sorting and the like need none.
export function forget() {
  for (const [path, { stamp }] of answers) if (stamp === undefined) answers.delete(path);
}

// A costly question has a stamp, and its answer is kept for as long as that stays the same.
export function ask(path, values = {}, stamp = undefined) {
  const [address, known] = [url(path, values), answers.get(path)];
  if (known?.address === address && known.stamp === stamp) return known.answer;
  const asked = { address, stamp, answer: send(address, { signal: AbortSignal.timeout(patience) }).then((response) => response.json()) };
  asked.answer.catch(() => (asked.stamp = undefined));
  answers.set(path, asked);
  return asked.answer;
}

// post does what the user has just asked for, so it shows a failure at once.
export async function post(path, values, headers) {
  try {
    return await send(`api/${path}`, { method: "POST", body: new URLSearchParams(query(values)), headers });
  } catch (error) {
    dispatchEvent(new CustomEvent("failure", { detail: error instanceof Refusal ? error.message : "The dashboard does not answer." }));
    return null;
  }
}
