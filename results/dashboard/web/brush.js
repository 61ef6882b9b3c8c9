// A brush narrows the table by one column: to the numbers [low, high], or to a list of words.
// The URL holds these values, so it means the same whatever becomes of the axis.
import { view } from "./view.js";

export const axisName = (column) => column.metric ?? column.name;

export function brushes() {
  return new Map(view.all("brush").flatMap((text) => {
    try {
      const [name, ...values] = JSON.parse(text);
      return typeof name === "string" && values.length > 0 ? [[name, values]] : [];
    } catch {
      return [];
    }
  }));
}

export function setBrush(name, values) {
  const all = brushes();
  values ? all.set(name, values) : all.delete(name);
  view.change({ brush: [...all].map(([axis, values]) => JSON.stringify([axis, ...values])), page: null });
}

export const isRange = (values) => typeof values[0] === "number";

export const covers = (values, value) => (isRange(values) ? typeof value === "number" && value >= values[0] && value <= values[1] : values.includes(value));

export const spell = ([name, values]) => `${name} ${isRange(values) ? [...new Set(values)].join(" to ") : values.join(", ")}`;

export const wordOf = (row, i) => row.whole?.[i] ?? row.texts[i];

// active are the brushes on columns that the table has, each with its column's index.
export const active = ({ columns }) =>
  [...brushes()].map((brush) => [...brush, columns.findIndex((column) => axisName(column) === brush[0])]).filter(([, , i]) => i >= 0);

export function brushed(table) {
  const tests = active(table);
  return table.rows.filter((row) => tests.every(([, values, i]) => covers(values, isRange(values) ? row.values[i] : wordOf(row, i))));
}
