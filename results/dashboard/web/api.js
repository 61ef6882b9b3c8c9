import { query } from "./view.js";

export const url = (path, values) => `api/${path}?${query(values)}`;

// Refusal is the server's answer to a view that cannot be shown, such as a filter with a slip in it.
export class Refusal extends Error {}

const answers = new Map(); // by path: the latest URL and its answer

// forget makes the next questions go to the server. Until then, sorting and the like need none.
export const forget = () => answers.clear();

export function ask(path, values = {}) {
  const address = url(path, values);
  if (answers.get(path)?.address !== address) answers.set(path, { address, answer: fetchJSON(address) });
  return answers.get(path).answer;
}

async function fetchJSON(address) {
  const response = await fetch(address);
  if (!response.ok) throw new Refusal((await response.text()).trim());
  return response.json();
}
