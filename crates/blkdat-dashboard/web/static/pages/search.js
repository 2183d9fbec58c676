// Sends a search on to what it found.

import { get, Problem } from "../api.js";
import { h } from "../dom.js";
import { navigate } from "../router.js";
import { card, heading, notice } from "../ui/layout.js";
import { table } from "../ui/table.js";
import { untrusted } from "../ui/text.js";

/** @import {Page, View} from "../app.js" */

/** @param {View} view @returns {Promise<Page>} */
export async function search({ query, signal }) {
  const q = query.get("q")?.trim();
  if (!q)
    throw new Problem(
      "Search",
      "Type a height, a block hash, a txid or an address in the box above.",
    );
  const { matches, message } = await get("/api/search", { q }, signal);
  const path = (/** @type {typeof matches[number]} */ { kind, id }) => `/${kind}/${id}`;
  if (matches.length === 1) navigate(path(matches[0]), { replace: true });
  const results = table(matches, [
    ["Kind", "", ({ kind }) => kind],
    ["Match", "grow", (match) => h("a", { class: "mono", href: path(match) }, match.id)],
  ]);
  return {
    title: "Search",
    content: [
      heading("Search", h("code", {}, untrusted(q))),
      matches.length > 0
        ? card({ title: "Matches" }, results)
        : notice(h("h2", {}, "Nothing found"), message ?? ""),
    ],
  };
}
