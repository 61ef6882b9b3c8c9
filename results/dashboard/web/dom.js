// Pages build fresh elements from their data, and patch() brings the document in line with them.
// Text only ever becomes text nodes, so nothing that a user wrote is read as HTML.

const svgTags = new Set(["svg", "g", "path", "line", "rect", "circle", "text", "title"]);

// h("a.link", {href, onclick}, children...) makes an element. Beside attributes and handlers it takes:
//   drawn, called with the element once that is in the document
//   own, which leaves its children to its handlers
//   held, which says of the element in the document, with the same data-key, whether the user is busy with it
//   svg, for a link within a drawing
export function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const { drawn, own, held, svg, style, class: more, ...rest } = properties ?? {};
  const element = svg || svgTags.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  element.classList.add(...classes, ...[more].flat().filter(Boolean));
  element.extras = { drawn, own, held, handlers: [] };
  if (style) element.style.cssText = style;
  for (const [name, value] of Object.entries(rest)) {
    if (name.startsWith("on")) {
      element[name] = value;
      element.extras.handlers.push(name);
    } else if (value !== false && value != null) {
      element.setAttribute(name, value === true ? "" : value);
    }
  }
  element.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

// patch makes root's children like the given ones. What stays keeps its focus, scroll position and sound.
export function patch(root, ...children) {
  const focused = document.activeElement?.id;
  patchChildren(root, children);
  if (focused && document.activeElement?.id !== focused) document.getElementById(focused)?.focus({ preventScroll: true });
  for (const element of root.querySelectorAll("*")) element.extras?.drawn?.(element);
}

function patchChildren(parent, wanted) {
  const present = [...parent.childNodes];
  wanted.forEach((node, i) => {
    if (i >= present.length) parent.append(node);
    else if (present[i].nodeName !== node.nodeName) present[i].replaceWith(node);
    else if (node.nodeType !== Node.TEXT_NODE) patchElement(present[i], node);
    else if (present[i].data !== node.data) patchText(present[i], node.data);
  });
  for (const extra of present.slice(wanted.length)) extra.remove();
}

// patchText leaves the part that has not changed, and so any selection in it.
function patchText(node, text) {
  const old = node.data;
  let same = 0;
  while (same < old.length && old[same] === text[same]) same++;
  node.replaceData(same, old.length - same, text.slice(same));
}

function patchElement(element, wanted) {
  if (element.extras?.held && element.dataset.key === wanted.dataset.key && wanted.extras.held?.(element)) return;
  for (const { name } of [...element.attributes]) {
    if (!wanted.hasAttribute(name) && name !== "open") element.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (element.getAttribute(name) === value) continue;
    if (name === "style") element.style.cssText = value; // the page's policy forbids the attribute
    else element.setAttribute(name, value);
    if (name === "value" && !element.matches("[type=search]:focus")) element.value = value;
  }
  if (element.tagName === "INPUT") element.checked = wanted.hasAttribute("checked");
  for (const name of [...(element.extras?.handlers ?? []), ...wanted.extras.handlers]) element[name] = wanted[name];
  const keepsChildren = wanted.extras.own && element.extras?.own;
  element.extras = wanted.extras;
  if (!keepsChildren) patchChildren(element, [...wanted.childNodes]);
}
