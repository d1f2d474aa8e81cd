// Pans and zooms a scene with the mouse, the wheel or two fingers.
class Viewport {
  static MARGIN = 24;
  static UNREADABLE_SCALE = 0.42;
  static LARGEST_SCALE = 3;
  static DRAG_THRESHOLD = 4;

  #canvas;
  #scene;
  #bounds;
  #view = { x: 0, y: 0, scale: 1 };
  #pointers = new Map();
  #travelled = 0;

  // `onClick` gets the element under a pointer that did not drag.
  constructor(canvas, scene, bounds, onClick) {
    this.#canvas = canvas;
    this.#scene = scene;
    this.#bounds = bounds;
    canvas.addEventListener("wheel", (event) => this.#onWheel(event), { passive: false });
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      if (this.#pointers.size === 0) this.#travelled = 0;
      this.#pointers.set(event.pointerId, this.#pointOf(event));
    });
    addEventListener("pointermove", (event) => this.#onMove(event));
    addEventListener("pointercancel", (event) => this.#pointers.delete(event.pointerId));
    addEventListener("pointerup", (event) => {
      if (this.#pointers.delete(event.pointerId) && this.#travelled < Viewport.DRAG_THRESHOLD) onClick(event.target);
    });
  }

  fit() {
    this.#centre(this.#bounds.width / 2, this.#bounds.height / 2, this.#fittingScale());
  }

  // Moves only if the rectangle is out of sight, or too small to read.
  reveal([x, y, width, height]) {
    const view = this.#view;
    const [left, top] = [view.x + x * view.scale, view.y + y * view.scale];
    const isLegible = view.scale >= Viewport.UNREADABLE_SCALE;
    const isInside = left >= 0 && left + width * view.scale <= this.#canvas.clientWidth &&
      top >= 0 && top + height * view.scale <= this.#canvas.clientHeight;
    if (!isLegible || !isInside) this.#centre(x + width / 2, y + height / 2, isLegible ? view.scale : 1);
  }

  zoom(factor, about = { x: this.#canvas.clientWidth / 2, y: this.#canvas.clientHeight / 2 }) {
    const old = this.#view;
    const scale = Math.min(Viewport.LARGEST_SCALE, Math.max(this.#fittingScale() / 2, old.scale * factor));
    const ratio = scale / old.scale;
    this.#show(about.x - (about.x - old.x) * ratio, about.y - (about.y - old.y) * ratio, scale);
  }

  #fittingScale() {
    const room = (side, extent) => Math.max(side - 2 * Viewport.MARGIN, 1) / extent;
    const { clientWidth, clientHeight } = this.#canvas;
    return Math.min(1.25, room(clientWidth, this.#bounds.width), room(clientHeight, this.#bounds.height));
  }

  #centre(x, y, scale) {
    this.#show(this.#canvas.clientWidth / 2 - x * scale, this.#canvas.clientHeight / 2 - y * scale, scale);
  }

  #show(x, y, scale) {
    this.#view = { x, y, scale };
    this.#scene.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
    this.#scene.classList.toggle("far", scale < Viewport.UNREADABLE_SCALE);
  }

  #pointOf(event) {
    const corner = this.#canvas.getBoundingClientRect();
    return { x: event.clientX - corner.left, y: event.clientY - corner.top };
  }

  #onWheel(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 16);
    // A pinch on a touchpad arrives as small steps with the control key.
    this.zoom(Math.exp(-pixels / (event.ctrlKey ? 100 : 500)), this.#pointOf(event));
  }

  #onMove(event) {
    const from = this.#pointers.get(event.pointerId);
    if (!from) return;
    const to = this.#pointOf(event);
    const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
    const other = [...this.#pointers.values()].find((point) => point !== from);
    this.#pointers.set(event.pointerId, to);
    this.#travelled += distance(from, to);
    if (other) this.zoom(distance(to, other) / Math.max(distance(from, other), 1), other);
    else this.#show(this.#view.x + to.x - from.x, this.#view.y + to.y - from.y, this.#view.scale);
  }
}
