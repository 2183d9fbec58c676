// Pan and zoom, by mouse, touch and keyboard.

/** @import { Point } from "./data.js" */
import { byId } from "./dom.js";

const MOST_ZOOM = 60;
const ZOOM_STEP = 1.6;
const PAN_STEP = 80;
/** A press that moves fewer pixels than this is a click. */
const DRAG_FROM = 5;

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** Shows a drawing on the screen; at rest, all of it inside the page's frame. */
export class Camera {
  #zoom = 1;
  #frame = new DOMRect();
  /** @type {Point} The point of the drawing that is in the middle of the frame. */
  #centre;
  #size;
  #onMove;

  /**
   * @param {SVGElement} surface
   * @param {Point} size The drawing's.
   * @param {() => void} onMove
   */
  constructor(surface, size, onMove) {
    this.#size = size;
    this.#centre = [size[0] / 2, size[1] / 2];
    this.#onMove = onMove;
    this.#followPointers(surface);
    this.#followKeys(surface);
    new ResizeObserver(() => {
      this.#frame = byId("frame").getBoundingClientRect();
      onMove();
    }).observe(byId("frame"));
  }

  get scale() {
    const { width, height } = this.#frame;
    return this.#zoom * Math.min(width / this.#size[0], height / this.#size[1]);
  }

  /** @returns {Point} */
  get #middle() {
    const { x, y, width, height } = this.#frame;
    return [x + width / 2, y + height / 2];
  }

  /** @type {(point: Point) => Point} */
  toScreen([x, y]) {
    const [left, top] = this.#middle;
    return [left + (x - this.#centre[0]) * this.scale, top + (y - this.#centre[1]) * this.scale];
  }

  /** Zooms by a factor, and takes what was at one point of the screen to another. */
  #move(factor = 1, from = this.#middle, to = from) {
    const before = this.scale;
    this.#zoom = clamp(this.#zoom * factor, 1, MOST_ZOOM);
    for (const axis of [0, 1]) {
      const middle = this.#middle[axis];
      const shift = (from[axis] - middle) / before - (to[axis] - middle) / this.scale;
      this.#centre[axis] = clamp(this.#centre[axis] + shift, 0, this.#size[axis]);
    }
    this.#onMove();
  }

  #reset() {
    this.#zoom = 1;
    this.#centre = [this.#size[0] / 2, this.#size[1] / 2];
    this.#onMove();
  }

  /** @param {SVGElement} surface */
  #followPointers(surface) {
    /** @type {Map<number, Point>} */
    const pressed = new Map();
    surface.addEventListener("pointerdown", ({ button, pointerId, x, y }) => {
      if (button === 0) pressed.set(pointerId, [x, y]);
    });
    surface.addEventListener("pointermove", ({ pointerId, x, y }) => {
      const last = pressed.get(pointerId);
      if (!last) return;
      const isDrag = surface.hasPointerCapture(pointerId);
      if (!isDrag && Math.hypot(x - last[0], y - last[1]) < DRAG_FROM) return;
      // The click that ends a drag then goes to the surface, and chooses no country.
      surface.setPointerCapture(pointerId);
      pressed.set(pointerId, [x, y]);
      const other = [...pressed].find(([id]) => id !== pointerId)?.[1];
      if (!other) return this.#move(1, last, [x, y]);
      /** @type {(point: Point) => number} */
      const span = ([x, y]) => Math.max(1, Math.hypot(x - other[0], y - other[1]));
      /** @type {(point: Point) => Point} */
      const between = ([x, y]) => [(x + other[0]) / 2, (y + other[1]) / 2];
      this.#move(span([x, y]) / span(last), between(last), between([x, y]));
    });
    addEventListener("pointerup", ({ pointerId }) => pressed.delete(pointerId));
    addEventListener("pointercancel", ({ pointerId }) => pressed.delete(pointerId));
    /** @param {WheelEvent} event */
    const onWheel = (event) => {
      event.preventDefault();
      // A pinch on a touchpad comes as small turns with the control key.
      const rate = event.deltaMode ? 0.05 : event.ctrlKey ? 0.02 : 0.003;
      this.#move(2 ** (-event.deltaY * rate), [event.x, event.y]);
    };
    surface.addEventListener("wheel", onWheel, { passive: false });
  }

  /** @param {SVGElement} surface */
  #followKeys(surface) {
    /** @type {Record<string, () => void>} */
    const actions = {
      "+": () => this.#move(ZOOM_STEP),
      "=": () => this.#move(ZOOM_STEP),
      "-": () => this.#move(1 / ZOOM_STEP),
      0: () => this.#reset(),
      ArrowLeft: () => this.#move(1, [0, 0], [PAN_STEP, 0]),
      ArrowRight: () => this.#move(1, [PAN_STEP, 0], [0, 0]),
      ArrowUp: () => this.#move(1, [0, 0], [0, PAN_STEP]),
      ArrowDown: () => this.#move(1, [0, PAN_STEP], [0, 0]),
    };
    surface.addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || !(event.key in actions)) return;
      event.preventDefault();
      actions[event.key]();
    });
    byId("zoom-in").addEventListener("click", actions["+"]);
    byId("zoom-out").addEventListener("click", actions["-"]);
    byId("zoom-reset").addEventListener("click", actions[0]);
  }
}
