// The API's manual, drawn from its OpenAPI description.

import { request, url } from "../api.js";
import { fill, h } from "../dom.js";
import { heading } from "../ui/layout.js";
import { muted, prose } from "../ui/text.js";

/** @import {Page, View} from "../app.js" */

/**
 * The parts of OpenAPI that the description uses.
 * @typedef {{$ref?: string, type?: string | string[], description?: string, enum?: unknown[], default?: unknown, oneOf?: Schema[], items?: Schema, properties?: Record<string, Schema>}} Schema
 * @typedef {{$ref?: string, name: string, required?: boolean, description?: string, schema: Schema}} Parameter
 * @typedef {{summary: string, description?: string, parameters: Parameter[], responses: {200: {content: Record<string, {schema: Schema}>}}}} Operation
 * @typedef {{info: {description: string}, paths: Record<string, {get: Operation}>, components: Record<string, Record<string, object>>}} Description
 */

const SOURCE = "/api/openapi.json";

/**
 * @template {{$ref?: string}} T
 * @param {Description} api
 * @param {T} item
 * @returns {T}
 */
function resolve(api, item) {
  const [kind, name] = item.$ref?.split("/").slice(2) ?? [];
  return name ? { ...api.components[kind][name], ...item } : item;
}

/** @param {Schema} schema @returns {string} */
function typeName(schema) {
  if (schema.$ref) return schema.$ref.replace(/.*\//, "");
  if (schema.items) return `list of ${typeName(schema.items)}`;
  return (schema.oneOf?.map(typeName) ?? schema.enum ?? [schema.type].flat()).join(" | ");
}

/** @param {Description} api @param {Schema} schema @returns {HTMLElement | undefined} */
function fields(api, schema) {
  const { items, properties } = resolve(api, schema);
  if (items) return fields(api, items);
  const entries = Object.entries(properties ?? {}).map(([name, field]) => {
    const words = [field.description, field.items?.description].filter(Boolean).join(". ");
    const about = words && h("p", {}, prose(words));
    return h("li", {}, h("code", {}, name), muted(typeName(field)), about, fields(api, field));
  });
  return properties && h("ul", { class: "schema" }, entries);
}

/** Indents JSON without passing its numbers through floating point. @param {string} json */
function indented(json) {
  // TypeScript's library does not describe `rawJSON` or a reviver's third argument.
  const { parse, rawJSON } = /** @type {any} */ (JSON);
  /** @param {string} _ @param {unknown} value @param {{source: string}} context */
  const keepDigits = (_, value, context) =>
    typeof value === "number" ? rawJSON(context.source) : value;
  return rawJSON ? JSON.stringify(parse(json, keepDigits), null, 2) : json;
}

/** A field for each parameter, and the server's answer. @param {string} path @param {Parameter[]} parameters @param {AbortSignal} signal */
function trial(path, parameters, signal) {
  const answer = h("div", { class: "answer" });
  const inputs = parameters.map(({ name, required, schema }) =>
    h("input", { name, required, autocomplete: "off", placeholder: String(schema.default ?? "") }),
  );
  const labels = parameters.map(({ name, required, schema, description }, index) => {
    const about = h(
      "span",
      {},
      h("code", {}, name),
      " ",
      muted(`${typeName(schema)}${required ? ", required" : ""}`),
      description && h("span", {}, prose(description)),
    );
    return h("label", {}, about, inputs[index]);
  });
  /** @param {Event} event */
  async function submit(event) {
    event.preventDefault();
    const href = url(path, Object.fromEntries(inputs.map(({ name, value }) => [name, value])));
    const link = h("a", { class: "mono", href }, href);
    try {
      const response = await request(href, signal);
      const text = await response.text();
      const isJson = response.headers.get("content-type")?.includes("json");
      fill(
        answer,
        h("p", { role: "status" }, link, ` ${response.status}`),
        h("pre", { tabindex: 0 }, isJson ? indented(text) : text),
      );
    } catch (error) {
      fill(answer, h("p", { role: "status" }, prose(/** @type {Error} */ (error).message)));
    }
  }
  return h(
    "form",
    { class: "trial", submit },
    labels,
    h("button", { class: "button primary", type: "submit" }, "Send"),
    answer,
  );
}

/** @param {Description} api @param {string} path @param {AbortSignal} signal */
function endpoint(api, path, signal) {
  const { summary, description, parameters, responses } = api.paths[path].get;
  const json = responses[200].content["application/json"];
  const reply = json && fields(api, json.schema);
  return h(
    "details",
    {},
    h("summary", {}, h("code", {}, h("b", {}, "GET "), path), muted(summary)),
    description && h("p", {}, prose(description)),
    json &&
      h(
        "div",
        { class: "opened" },
        h(
          "div",
          {},
          h("h2", {}, "Request"),
          trial(
            path,
            parameters.map((each) => resolve(api, each)),
            signal,
          ),
        ),
        reply && h("div", {}, h("h2", {}, "Response"), reply),
      ),
  );
}

/** @param {View} view @returns {Promise<Page>} */
export async function apiDocs({ signal }) {
  /** @type {Description} */
  const api = await (await request(SOURCE, signal)).json();
  const endpoints = Object.keys(api.paths).map((path) => endpoint(api, path, signal));
  return {
    title: "API",
    content: [
      heading(
        "API",
        prose(api.info.description),
        h("a", { class: "button", href: SOURCE }, "openapi.json"),
      ),
      h("section", { class: "card endpoints", "aria-label": "Endpoints" }, endpoints),
    ],
  };
}
