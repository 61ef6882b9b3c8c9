// The box that filters a sweep's trials.
import { h } from "./dom.js";
import { states } from "./parts.js";
import { view } from "./view.js";

const quoted = /"([^"]*)"|'([^']*)'/g;
const term = /(?:"[^"]*"|'[^']*'|\s*(?:[<>!=]?=|[<>~,])\s*|\S)+/g; // spaces end one, but not in quotes, or beside an operator or a comma

// conditions are the filter as --where takes it. A plain word is a state, or part of a label.
export const conditions = () =>
  (view.get("filter")?.match(term) ?? []).map((text) => text.replace(quoted, "$1$2").replace(/^[\s,]+|[\s,]+$/g, "")).filter(Boolean).map((text) =>
    /^[^<>=~]+[<>=~]/.test(text) ? text : text.split(",").every((word) => states.includes(word.trim())) ? `state=${text}` : `label~${text}`);

let typing;

export function filterBox(table) {
  const filter = ({ target }, delay) => {
    clearTimeout(typing);
    typing = setTimeout(() => target.isConnected && view.change({ filter: target.value, page: null }), delay);
  };
  return h("input", { id: "filter", type: "search", "aria-label": "Filter", placeholder: table ? `Filter, as in ${example(table)}` : "Filter", spellcheck: "false",
    autocomplete: "off", value: view.get("filter") ?? "", oninput: (event) => filter(event, 600), onchange: (event) => filter(event, 0) });
}

function example({ columns, rows, lead }) {
  const i = columns.findIndex((column) => column.field && column.name !== "label");
  const quote = (text) => (/\s/.test(text) ? `"${text}"` : text);
  return [i >= 0 && rows.length > 0 && `${quote(columns[i].name)}${columns[i].numeric ? ">=" : "="}${quote(rows[0].texts[i])}`, lead ? `${quote(lead)}>0.5` : "state=done"].filter(Boolean).join(" ");
}
