// Elements are only ever filled with text nodes, so no name or description can become markup.

/** @typedef {Record<string, string | number>} Attributes */
/** @typedef {Element | string} Child */

/** @param {string} id @returns {HTMLElement} */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}

/** @template {Element} E @param {E} element @param {Attributes} attributes @param {Child[]} children @returns {E} */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  for (const child of children) element.append(child);
  return element;
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children @returns {HTMLElement} */
export function html(tag, attributes, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children @returns {SVGElement} */
export function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {string} text @returns {SVGElement} */
export function tooltip(text) {
  return svg("title", {}, text);
}

/** @param {string} className @param {number} x @param {number} y @param {number} width @param {number} height @param {Child[]} children */
export function box(className, x, y, width, height, ...children) {
  return svg("rect", { class: className, x, y, width: Math.max(width, 1), height }, ...children);
}

/** @param {string} className @param {number} x @param {number} y @param {Child[]} children */
export function label(className, x, y, ...children) {
  return svg("text", { class: className, x, y }, ...children);
}

/** @param {string} className @param {number} x1 @param {number} y1 @param {number} x2 @param {number} y2 @param {Child[]} children */
export function line(className, x1, y1, x2, y2, ...children) {
  return svg("line", { class: className, x1, y1, x2, y2 }, ...children);
}
