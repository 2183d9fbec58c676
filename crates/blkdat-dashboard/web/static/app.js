// Picks the page for a URL, loads it, and swaps it in.

import { get, Problem } from "./api.js";
import { fill, h, set } from "./dom.js";
import { address } from "./pages/address.js";
import { apiDocs } from "./pages/api-docs.js";
import { block } from "./pages/block.js";
import { historyPage } from "./pages/history.js";
import { home } from "./pages/home.js";
import { live } from "./pages/live.js";
import { search } from "./pages/search.js";
import { transaction } from "./pages/transaction.js";
import { wallets } from "./pages/wallets.js";
import { navigate, start, withQuery } from "./router.js";
import { notice } from "./ui/layout.js";

/**
 * @typedef {object} View
 * @property {string} id The part of the path after its section
 * @property {URLSearchParams} query
 * @property {import("./api.js").Schemas["Status"]} status
 * @property {AbortSignal} signal Aborts once the view is gone
 */
/** @typedef {{title: string, content: import("./dom.js").Leaf[]}} Page */

/** @type {[RegExp, (view: View) => Promise<Page>][]} */
const ROUTES = [
  [/^\/$/, home],
  [/^\/history(?:\/([^/]*))?$/, historyPage],
  [/^\/wallets\/?$/, wallets],
  [/^\/block\/([^/]+)$/, block],
  [/^\/transaction\/([^/]+)$/, transaction],
  [/^\/address\/([^/]+)$/, address],
  [/^\/search$/, search],
  [/^\/live$/, live],
  [/^\/api-docs$/, apiDocs],
];

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
const section = (/** @type {string} */ path) => path.split("/")[1];
const main = byId("main");
const searchBox = /** @type {HTMLInputElement} */ (byId("search").querySelector("input"));

/** @type {AbortController | undefined} */
let loading;
/** @type {{controller: AbortController, path: string} | undefined} */
let shown;
/** Whether a search has been begun and not yet sent. A page that arrives must not interrupt it. */
let isSearching = false;

/** @param {AbortSignal} signal @returns {Promise<Page>} */
async function load(signal) {
  const { pathname: path, search: query } = location;
  const status = await get("/api/status", {}, signal);
  fill(byId("network"), status.network).hidden = false;
  byId("atlas").hidden = !status.atlas;
  for (const [pattern, page] of ROUTES) {
    const match = pattern.exec(path);
    if (!match) continue;
    const id = decodeURIComponent(match[1] ?? "");
    return page({ id, query: new URLSearchParams(query), status, signal });
  }
  const noAtlas = section(path) === "atlas" && status.missing.find(({ what }) => what === "atlas");
  if (noAtlas) throw new Problem("No atlas", noAtlas.message);
  throw new Problem("Page not found", "Nothing is at this address.");
}

/** @param {unknown} error @returns {Page} */
function failure(error) {
  const { title, message } =
    error instanceof Problem ? error : new Problem("This page failed", String(error));
  const actions = [
    h("a", { class: "button", href: "/" }, "Go to the overview"),
    h("button", { class: "button", type: "button", click: render }, "Try again"),
  ];
  return { title, content: [notice(h("h1", {}, title), message, actions)] };
}

/** What tells a control from the others, and stays the same in the next view. @param {Element} control */
const identity = (control) =>
  control.matches(".plot") ||
  (control.getAttribute("name") ?? control.getAttribute("aria-label") ?? control.textContent);

/** Keeps the scroll position and the focused control within a section, as in zooming or paging. @param {Page} page */
function swap({ title, content }) {
  const path = location.pathname;
  const isNear =
    shown?.path === path ||
    (section(path) === "history" && section(shown?.path ?? "/") === "history");
  const focused = document.activeElement;
  const wasInside = focused !== null && focused !== main && main.contains(focused);
  const scroll = history.state?.scroll ?? (isNear ? scrollY : 0);
  document.title = `${title} · blkdat`;
  fill(main, content).removeAttribute("aria-busy");
  for (const link of byId("sections").querySelectorAll("a")) {
    set(link, { "aria-current": section(link.pathname) === section(path) && "page" });
  }
  if (isNear && wasInside) {
    const controls = /** @type {HTMLElement[]} */ ([...main.querySelectorAll(focused.tagName)]);
    const same = controls.find((control) => identity(control) === identity(focused));
    (same ?? main).focus({ preventScroll: true });
  } else if (shown && !isNear && !(isSearching && focused === searchBox)) {
    searchBox.value =
      path === "/search" ? (new URLSearchParams(location.search).get("q") ?? "") : "";
    main.focus({ preventScroll: true });
  }
  scrollTo(0, scroll);
}

async function render() {
  loading?.abort();
  const controller = new AbortController();
  loading = controller;
  main.setAttribute("aria-busy", "true");
  const page = await load(controller.signal).catch(failure);
  if (controller.signal.aborted) return;
  swap(page);
  shown?.controller.abort();
  shown = { controller, path: location.pathname };
  loading = undefined;
}

byId("search").addEventListener("submit", (event) => {
  event.preventDefault();
  isSearching = false;
  navigate(withQuery("/search", { q: searchBox.value.trim() }));
});
for (const kind of ["focus", "input"]) {
  searchBox.addEventListener(kind, () => {
    isSearching = true;
  });
}
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target instanceof HTMLInputElement) return;
  event.preventDefault();
  searchBox.focus();
  searchBox.select();
});
start(render);
