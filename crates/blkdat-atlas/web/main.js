// Ties the controls to the URL's fragment, and draws what that names.

import { atlas } from "./data.js";
import { byId, codeAt, fill, html } from "./dom.js";
import { drawMap } from "./map.js";
import { drawPanel } from "./panel.js";
import { drawPie } from "./pie.js";
import { currentState, linkTo } from "./state.js";
import { amount, percent } from "./words.js";

function drawSource() {
  const { network, is_test_network, height, block_hash, block_time } = atlas.summary;
  const day = new Date(block_time * 1000).toISOString().slice(0, 10);
  const block = `${network}, height ${height.toLocaleString("en")}, ${day}`;
  fill(
    byId("source"),
    html("span", { title: `Block ${block_hash}` }, block),
    is_test_network && html("mark", {}, "test coins"),
  );
}

function draw() {
  const state = currentState();
  document.body.dataset.view = state.view;
  for (const input of byId("controls").querySelectorAll("input")) {
    input.checked = input.value === state.view || input.value === state.measure;
  }
  byId("measures").toggleAttribute("disabled", state.view === "flows");
  if (state.view === "languages") drawPie(state);
  else drawMap(state);
  drawPanel(state);
}

/** @param {PointerEvent} event */
function drawTooltip(event) {
  const [code, tooltip] = [codeAt(event), byId("tooltip")];
  tooltip.hidden = !code || event.pointerType === "touch";
  if (!code) return;
  const { view, measure, groups, nameOf } = currentState();
  const group = groups.find((group) => group.code === code);
  const figures = group
    ? `${amount(group[measure])} · ${percent(group[`${measure}_share`])}`
    : "No address found";
  fill(tooltip, html("b", {}, nameOf(code)), view !== "flows" && html("span", {}, figures));
  tooltip.style.left = `${Math.min(event.x + 14, innerWidth - tooltip.offsetWidth - 8)}px`;
  tooltip.style.top = `${Math.min(event.y + 16, innerHeight - tooltip.offsetHeight - 8)}px`;
}

byId("controls").addEventListener("change", (event) => {
  const { name, value } = /** @type {HTMLInputElement} */ (event.target);
  location.hash = linkTo({ [name]: value });
});
addEventListener("click", (event) => {
  const code = codeAt(event);
  if (currentState().groups.some((group) => group.code === code)) {
    location.hash = linkTo({ of: code });
  }
});
addEventListener("keydown", ({ key }) => {
  if (key === "Escape") location.hash = linkTo({ of: null });
});
addEventListener("pointermove", drawTooltip);
addEventListener("hashchange", draw);
drawSource();
draw();
