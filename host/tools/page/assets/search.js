// Finds the nodes, drawn or not, that have every word of the query.
class Search {
  static RESULTS_SHOWN = 200;

  #nodes;
  #texts;
  #colourOf;
  #onPick;
  #onSelect;
  #rows = [];
  #current = -1;

  constructor(report, colourOf, onPick, onSelect) {
    this.#nodes = report.nodes;
    this.#colourOf = colourOf;
    this.#onPick = onPick;
    this.#onSelect = onSelect;
    this.#texts = report.nodes.map((node) => [
      node.name, node.op, node.store, node.group, node.note,
      ...node.refusals.map(({ reason }) => reason),
      ...[...node.outputs, ...node.inputs].map((value) => value?.name),
    ].join("\n").toLowerCase());
    byId("search").addEventListener("input", () => this.#update());
    byId("search").addEventListener("keydown", (event) => {
      const step = { Enter: event.shiftKey ? -1 : 1, ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!step || this.#rows.length === 0) return;
      event.preventDefault();
      this.#rows.at(Math.max(this.#current + step, -1) % this.#rows.length).click();
    });
    // The list closes when the box loses the focus.
    byId("results").addEventListener("mousedown", (event) => event.preventDefault());
  }

  clear() {
    byId("search").value = "";
    byId("results").hidden = true;
    this.#rows = [];
  }

  // Values and reasons count only if no name or operator matches: "Conv" should not find all that read a Conv.
  #find(words) {
    const hasAll = (text) => words.every((word) => text.includes(word));
    const isNamed = (position) => hasAll(`${this.#nodes[position].name}\n${this.#nodes[position].op}`.toLowerCase());
    const matches = [...this.#texts.keys()].filter((position) => hasAll(this.#texts[position]));
    return matches.some(isNamed) ? matches.filter(isNamed) : matches;
  }

  #update() {
    const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
    const matches = words.length > 0 ? this.#find(words) : [];
    this.#current = -1;
    this.#rows = matches.slice(0, Search.RESULTS_SHOWN).map((position, row) => this.#row(position, row));
    const rest = matches.length > this.#rows.length ? `, of which these are the first ${this.#rows.length}` : "";
    refill(byId("results"), html("p", { class: "quiet" }, count(matches.length, "node") + rest), this.#rows);
    byId("results").hidden = words.length === 0;
    this.#onPick(words.length > 0 ? matches : null);
  }

  #row(position, row) {
    const { name, op, store, kind } = this.#nodes[position];
    const onclick = () => {
      this.#rows[this.#current]?.classList.remove("current");
      this.#current = row;
      this.#rows[row].classList.add("current");
      this.#rows[row].scrollIntoView({ block: "nearest" });
      this.#onSelect(position);
    };
    return html("button", { class: "row", title: name, onclick }, html("span", { class: "line" },
      swatch(this.#colourOf(store)), html("b", {}, shorten(op, 24)),
      html("span", { class: "rest clipped" }, ending(name, 44)),
      (kind === "folded" || kind === "shape") && html("span", { class: "quiet number" }, "not drawn")));
  }
}
