// The sortable table of results.
import { highlight } from "./chart.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { toggle } from "./picks.js";
import { linkTo, view } from "./view.js";

const pageSize = 50;
const collator = new Intl.Collator("en", { numeric: true });

// A metric's column keeps its key when a baseline changes its heading.
const sortKey = (column) => column.metric ?? (column.group ? `${column.group} ${column.name}` : column.name);

const bySeed = (table) => table.seeded && view.get("seeds") !== "apart";

// sorted keeps the server's order until a heading is chosen. Empty cells come last either way,
// and a metric ranks finished rows before the others.
export function sorted({ columns }, rows) {
  const i = columns.findIndex((column) => sortKey(column) === view.get("sort"));
  if (i < 0) return rows;
  const sign = view.get("order") === "desc" ? -1 : 1;
  const tier = (row) => (row.texts[i] === "" ? 3 : row.values[i] === null ? 2 : columns[i].metric && row.provisional ? 1 : 0);
  return rows.toSorted((a, b) => tier(a) - tier(b) || sign * (a.values[i] - b.values[i] || collator.compare(a.texts[i], b.texts[i])));
}

// resultsTable has a box to tick in each row, unless series is null.
export function resultsTable(table, rows, series) {
  const { columns } = table;
  const pages = Math.max(1, Math.ceil(rows.length / pageSize));
  const page = Math.min(pages, Math.max(1, Math.floor(view.get("page")) || 1));
  const visible = rows.slice((page - 1) * pageSize, page * pageSize);
  return h("div.card.results", null,
    h("div.scroll", null, h("table", { id: "results" },
      h("thead", null,
        columns.some((column) => column.group) && h("tr.groups", null, h("td"), h("td"), groups(columns), h("td")),
        h("tr", null, h("th.pick", { "aria-label": series ? "Draw" : "Row" }), h("th", { scope: "col" }, bySeed(table) ? "seeds" : "trial"), columns.map(header), h("td"))),
      h("tbody", null, visible.map((row) => tableRow(table, row, series))))),
    h("footer", null,
      h("span.muted", null, rows.length === 0 ? "No row matches." : `${count(rows.length)} ${rows.length === 1 ? "row" : "rows"}`),
      series && view.get("pick") !== null && h("button", { id: "unpick", onclick: () => view.change({ pick: null }) }, "Draw the leaders"),
      pages > 1 && h("span.pager", null,
        h("button", { id: "previous", disabled: page === 1, onclick: () => view.change({ page: page - 1 }) }, "Previous"),
        `${page} / ${count(pages)}`,
        h("button", { id: "next", disabled: page === pages, onclick: () => view.change({ page: page + 1 }) }, "Next"))));
}

function groups(columns) {
  const spans = [];
  for (const { group } of columns) {
    if (group && spans.at(-1)?.group === group) spans.at(-1).size++;
    else spans.push({ group, size: 1 });
  }
  return spans.map(({ group, size }) => h("th", { colspan: size }, group && h("span", null, group)));
}

function header(column, i) {
  const order = sortKey(column) === view.get("sort") && (view.get("order") ?? "asc");
  const next = order ? (order === "asc" ? "desc" : "asc") : column.direction > 0 ? "desc" : "asc";
  return h("th", { scope: "col", class: column.numeric && "number", "aria-sort": order && `${order}ending` },
    h("button.sort", { id: `sort-${i}`, onclick: () => view.change({ sort: sortKey(column), order: next, page: null }) }, column.name));
}

function tableRow(table, row, series) {
  const { key, configuration } = row;
  const drawn = series?.find((s) => s.key === key);
  const isBaseline = view.get("baseline") === configuration;
  const [enter, leave] = [() => highlight(key), () => highlight(null)];
  // A refresh may move another row under the pointer, or under the focus.
  const follow = (element) => element.matches(":hover, :has(:focus-visible)") && enter();
  return h("tr", { class: [row.provisional && "provisional", row.front && "on-front"], onpointerenter: enter, onpointerleave: leave, drawn: series && follow },
    h("td.pick", null, h("label", null,
      series && h("input", { id: `pick-${key}`, type: "checkbox", checked: !!drawn, "aria-label": `Draw ${row.name}`,
        style: drawn && `--colour: ${drawn.colour}`, onchange: () => toggle(table, row), onfocus: enter, onblur: leave }),
      h("span", { title: row.name }, row.name))),
    h("td.trials", null, row.trials.map(([id, seed, state]) =>
      h("a.id", { id: `trial-${id}`, class: state, title: `${id.slice(0, 8)}, ${state}`, href: linkTo({ sweep: row.sweep, trial: id }) }, bySeed(table) ? seed : id.slice(0, 8)))),
    row.texts.map((text, i) => h("td", { class: [table.columns[i].numeric && "number", row.best?.includes(i) && "best"], title: row.whole?.[i] }, cell(text, table.columns[i]))),
    h("td.action", null, h("button.baseline", { id: `baseline-${key}`, "aria-pressed": String(isBaseline), title: "Show each row's difference from this one",
      onclick: () => view.change({ baseline: isBaseline ? null : configuration }) }, "baseline")));
}

// cell plays down the spread after a number.
function cell(text, column) {
  const at = column.field ? -1 : text.search(/ [±[]/);
  return at < 0 ? text : [text.slice(0, at), h("span.spread", null, text.slice(at))];
}
