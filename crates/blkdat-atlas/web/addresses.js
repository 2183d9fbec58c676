// The addresses behind a country or language, and the pages that mention them.

/** @import { Group, Holding, Mention } from "./data.js" */
/** @import { State } from "./state.js" */
import { atlas, ranked } from "./data.js";
import { html } from "./dom.js";
import { amount, counted, percent } from "./words.js";

const METHODS = new Map([
  ["link", "In a link"],
  ["text", "In the text"],
  ["qr", "In a QR code"],
]);

/**
 * Only a whole http or https URL becomes a link.
 * @param {Mention} mention
 */
function pageLink({ url, is_cut }) {
  if (is_cut || !/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    return html("span", { class: "url" }, is_cut ? `${url}…` : url);
  }
  return html("a", { class: "url", href: url, rel: "noopener noreferrer nofollow" }, url);
}

/** @param {Mention} mention */
function mentionItem(mention) {
  const { method, country_source, context } = mention;
  const facts = [METHODS.get(method ?? ""), country_source && `country from its ${country_source}`];
  return html(
    "li",
    {},
    pageLink(mention),
    html("small", {}, facts.filter(Boolean).join(" · ")),
    context !== null && html("blockquote", { dir: "auto" }, context),
  );
}

/**
 * @param {Holding} holding
 * @param {Group} group
 * @param {State} state
 */
function holdingItem(holding, group, { measure, view }) {
  const [one, many] =
    view === "languages" ? ["other language"] : ["other country", "other countries"];
  const facts = [
    holding[measure] > 0 && percent(holding[measure] / group[measure]),
    holding.shared_with > 0 && `divided with ${counted(holding.shared_with, one, many)}`,
  ];
  const unlisted = holding.page_count - holding.pages.length;
  return html(
    "li",
    {},
    html("b", {}, amount(holding[measure])),
    html("small", {}, ...facts.map((fact) => fact && ` · ${fact}`)),
    html("code", {}, holding.address),
    html(
      "ul",
      { class: "mentions" },
      ...holding.pages.map(mentionItem),
      unlisted > 0 && html("li", {}, html("small", {}, `and ${counted(unlisted, "more page")}`)),
    ),
  );
}

/**
 * @param {Group} group
 * @param {State} state
 */
export function addressList(group, state) {
  const shown = ranked(group.addresses, state.measure).slice(0, atlas.caps.addresses);
  const all = counted(group.address_count, "address", "addresses");
  return [
    html(
      "h3",
      {},
      shown.length < group.address_count ? `The largest ${shown.length} of ${all}` : all,
    ),
    html("ol", { class: "holdings" }, ...shown.map((one) => holdingItem(one, group, state))),
  ];
}
