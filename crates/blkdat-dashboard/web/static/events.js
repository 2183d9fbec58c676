// The server's event stream.

/** @import {Schemas} from "./api.js" */

const RETRY_MILLISECONDS = 1500;

/**
 * @typedef {object} Listeners
 * @property {(tip: Schemas["Tip"]) => void} [tip]
 * @property {(live: Schemas["Live"]) => void} [snapshot]
 * @property {(arrivals: Schemas["LiveTransactions"]) => void} [transactions]
 * @property {(tick: Schemas["Tick"]) => void} [tick]
 */

/**
 * Listens until `signal` aborts, and connects again whenever the stream breaks.
 * @param {AbortSignal} signal
 * @param {Listeners} listeners
 * @param {() => void} [onBreak]
 */
export function listen(signal, listeners, onBreak) {
  /** @type {EventSource | undefined} */
  let source;
  let retry = 0;

  function reconnect() {
    source?.close();
    clearTimeout(retry);
    // A browser has six connections to a server, so hidden tabs give theirs up.
    if (signal.aborted || document.hidden) return;
    source = new EventSource("/api/events?amounts=string");
    for (const [name, listener] of Object.entries(listeners)) {
      source.addEventListener(name, (event) => listener(JSON.parse(event.data)));
    }
    // EventSource retries by itself, but gives up for good after an error status.
    source.addEventListener("error", () => {
      source?.close();
      onBreak?.();
      retry = setTimeout(reconnect, RETRY_MILLISECONDS);
    });
  }

  document.addEventListener("visibilitychange", reconnect, { signal });
  signal.addEventListener("abort", reconnect);
  reconnect();
}
