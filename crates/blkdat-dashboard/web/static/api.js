// The server's API, with the types that its OpenAPI description gives.

import { withQuery } from "./router.js";

/** @import {components, paths} from "../openapi.js" */
/** @typedef {components["schemas"]} Schemas */
/**
 * @template {keyof paths} P
 * @typedef {paths[P]["get"]["parameters"]} Places
 */
/**
 * @template {keyof paths} P
 * @typedef {NonNullable<Places<P>["query"]> & (Places<P> extends {path: infer V} ? V : {})} Declared
 */
/**
 * The parameters of an endpoint. Integers can be bigints, since amounts can pass 2^53.
 * @template {keyof paths} P
 * @typedef {{[K in keyof Declared<P>]: Declared<P>[K] | (number extends Declared<P>[K] ? bigint : never)}} Arguments
 */
/**
 * @template {keyof paths} P
 * @typedef {paths[P]["get"]["responses"][200]["content"] extends {"application/json": infer R} ? R : never} Reply
 */

/** What a page shows in place of its content. */
export class Problem extends Error {
  /** @param {string} title @param {string} message */
  constructor(title, message) {
    super(message);
    this.title = title;
  }
}

/**
 * Puts values in the places of a path, and the others in its query.
 * @param {string} template
 * @param {NonNullable<Parameters<typeof withQuery>[1]>} values
 */
export function url(template, values) {
  const query = { ...values };
  const path = template.replace(/\{(\w+)\}/g, (_, name) => {
    delete query[name];
    return encodeURIComponent(String(values[name]));
  });
  return withQuery(path, query);
}

/**
 * @template {keyof paths} P
 * @param {P} path
 * @param {Arguments<P>} values
 */
export const csvUrl = (path, values) => url(path, { ...values, format: "csv" });

/**
 * @param {string} address
 * @param {AbortSignal} signal
 */
export async function request(address, signal) {
  try {
    return await fetch(address, { signal });
  } catch {
    throw new Problem("No answer from the server", "Check that `blkdat serve` is still running.");
  }
}

/**
 * @template {keyof paths} P
 * @param {P} path
 * @param {Arguments<P>} values
 * @param {AbortSignal} signal
 * @returns {Promise<Reply<P>>}
 */
export async function get(path, values, signal) {
  const response = await request(url(path, { ...values, amounts: "string" }), signal);
  if (response.ok) return response.json();
  const title = { 400: "That is not a valid request", 404: "Not found" }[response.status];
  const { error } = await response.json().catch(() => ({ error: response.statusText }));
  throw new Problem(title ?? `The server failed (${response.status})`, error);
}
