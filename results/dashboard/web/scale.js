// Axes: from values to pixels, with round ticks.
import { brief } from "./format.js";

export function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  return low <= high ? [low, high] : null;
}

// scale maps low..high to start..end. The result also has invert(pixel) and ticks(about).
export function scale([low, high], [start, end], log = false) {
  const [warp, unwarp] = log ? [Math.log10, (v) => 10 ** v] : [(v) => v, (v) => v];
  let [a, b] = [warp(low), warp(high)];
  if (b - a <= 1e-9 * Math.abs(b)) [a, b] = [a - (Math.abs(a) / 20 || 1), b + (Math.abs(b) / 20 || 1)];
  return Object.assign((value) => start + ((warp(value) - a) / (b - a)) * (end - start), {
    invert: (pixel) => unwarp(a + ((pixel - start) / (end - start)) * (b - a)),
    ticks: (about) => (log && b - a >= 1 ? powers(a, b, about) : multiples(unwarp(a), unwarp(b), about)),
  });
}

function multiples(low, high, about) {
  const unit = 10 ** Math.floor(Math.log10((high - low) / about));
  const step = unit * ([1, 2, 5].find((factor) => (high - low) / (factor * unit) <= about + 1) ?? 10);
  return Array.from({ length: about + 2 }, (_, i) => Number(((Math.ceil(low / step) + i) * step).toPrecision(12))).filter((value) => value <= high);
}

function powers(a, b, about) {
  const ticks = [];
  for (let exponent = Math.floor(a); exponent <= b; exponent += Math.ceil((b - a) / about)) {
    ticks.push(...(b - a < 2 ? [1, 2, 5] : [1]).map((factor) => Number(`${factor}e${exponent}`)));
  }
  return ticks.filter((value) => Math.log10(value) >= a && Math.log10(value) <= b);
}

export function tickLabel(value) {
  const size = Math.abs(value);
  if (size >= 1e9 || size < 1e-3) return brief(value);
  return size >= 1e6 ? `${value / 1e6}M` : size >= 1e4 ? `${value / 1e3}k` : String(value);
}
