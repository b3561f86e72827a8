// What every page uses.

export const $ = (id) => document.getElementById(id);
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const count = (number, noun) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

/** Build an element. Children that are strings stay text, whatever they hold. */
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** The server said no, and asking again will not help. */
export class Refusal extends Error {
  constructor(status, detail) {
    super(capitalised(detail));
    this.status = status;
    this.detail = detail;
  }
}
