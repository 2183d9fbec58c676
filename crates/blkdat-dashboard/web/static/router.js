// Keeps the address bar and the page in step.

/** @type {() => void} */
let show = () => {};

/**
 * A path with those parameters that have a value.
 * @param {string} path
 * @param {Record<string, string | number | bigint | null | undefined>} [parameters]
 */
export function withQuery(path, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value != null && value !== "");
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)]));
  return given.length > 0 ? `${path}?${query.toString().replaceAll("%3A", ":")}` : path;
}

/**
 * The present view with some parameters changed.
 * @param {Parameters<typeof withQuery>[1]} changes
 */
export function changed(changes) {
  const present = Object.fromEntries(new URLSearchParams(location.search));
  return withQuery(location.pathname, { ...present, ...changes });
}

/**
 * Shows another view.
 * @param {string} url
 * @param {{replace?: boolean}} [how]
 */
export function navigate(url, { replace = false } = {}) {
  const same = new URL(url, location.href).href === location.href;
  history.replaceState({ scroll: scrollY }, "");
  history[replace || same ? "replaceState" : "pushState"](null, "", url);
  show();
}

/** @param {MouseEvent} event */
function follow(event) {
  const link = event.target instanceof Element && event.target.closest("a[href]");
  const modified = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
  if (!(link instanceof HTMLAnchorElement) || modified || event.defaultPrevented) return;
  const elsewhere = link.origin !== location.origin || /^\/(api\/|atlas)/.test(link.pathname);
  if (elsewhere || link.hash || link.hasAttribute("download")) return;
  event.preventDefault();
  navigate(link.href);
}

/**
 * Calls `render` now, and whenever the path or the query changes.
 * @param {() => void} render
 */
export function start(render) {
  let shown = "";
  history.scrollRestoration = "manual";
  show = () => {
    shown = location.pathname + location.search;
    render();
  };
  addEventListener("popstate", () => shown === location.pathname + location.search || show());
  addEventListener("click", follow);
  show();
}
