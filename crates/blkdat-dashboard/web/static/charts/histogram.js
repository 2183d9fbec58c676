// Counts as bars on a logarithmic axis. Each bar is a link.

import { h } from "../dom.js";
import { number } from "../format.js";

const SHORT = new Intl.NumberFormat("en-US", { notation: "compact" });

/** Where the axis starts, in powers of ten, so that a count of one still has a bar. */
const ORIGIN = -0.25;

/**
 * @param {{name: string, count: number, label: string, href: string, current: boolean}[]} items
 * @param {string} axis What is counted
 */
export function histogram(items, axis) {
  const powers = Math.max(1, Math.ceil(Math.log10(Math.max(...items.map(({ count }) => count)))));
  /** @param {HTMLElement} element @param {number} power */
  const reaching = (element, power) => {
    element.style.setProperty("--reach", `${(100 * (power - ORIGIN)) / (powers - ORIGIN)}%`);
    return element;
  };
  const ticks = [...Array(powers + 1).keys()].map((power) => {
    const hasRoom = powers < 5 || power % 2 === 0;
    return reaching(h("span", {}, hasRoom && SHORT.format(10 ** power)), power);
  });
  const links = items.map(({ name, count, label, href, current }) => {
    const bar = reaching(h("span", { class: "bar" }, h("b", {}, number(count))), Math.log10(count));
    const attributes = {
      href,
      title: label,
      "aria-current": current && "true",
    };
    return h(
      "a",
      attributes,
      h("span", {}, name),
      h("span", { class: "unseen" }, ": "),
      h("span", {}, bar),
    );
  });
  return [
    h(
      "div",
      { class: "histogram" },
      h("div", { class: "ticks", "aria-hidden": "true" }, ticks),
      links,
    ),
    h("p", { class: "axis-name" }, `${axis}, on a logarithmic scale`),
  ];
}
