// The side bar: what a store should add next, and where the work is now. Each row picks out its nodes in the graph.
class Overview {
  static CAUSES_SHOWN = 3;

  #report;
  #colourOf;
  #onPick;
  #pressed = null;

  // `onPick` gets the positions of some nodes, or null.
  constructor(title, report, colourOf, onPick) {
    this.#report = report;
    this.#colourOf = colourOf;
    this.#onPick = onPick;
    refill(byId("title"), title);
    refill(byId("census"), this.#census());
    refill(byId("measure"), this.#measureNote());
    this.#showShares();

    const chooser = byId("store");
    refill(chooser, report.stores.map(({ name }) => html("option", {}, name)));
    chooser.selectedIndex = report.stores.findIndex(({ name }) => name === report.focus);
    chooser.addEventListener("change", () => {
      if (this.#pressed) this.#press(null, null);
      this.#showRanking(report.stores[chooser.selectedIndex]);
    });
    if (report.focus !== null) this.#showRanking(report.stores[chooser.selectedIndex]);
  }

  release() {
    this.#pressed?.setAttribute("aria-pressed", false);
    this.#pressed = null;
  }

  #press(button, nodes) {
    this.release();
    this.#pressed = button;
    button?.setAttribute("aria-pressed", true);
    this.#onPick(nodes);
  }

  #row(nodes, ...children) {
    const onclick = () => (button === this.#pressed ? this.#press(null, null) : this.#press(button, nodes));
    const button = html("button", { class: "row", "aria-pressed": false, onclick }, children);
    return button;
  }

  #census() {
    const { nodes, groups } = this.#report;
    const ofKind = (kind) => nodes.filter((node) => node.kind === kind).length;
    const hidden = [[ofKind("folded"), "folded"], [ofKind("shape"), "of shape arithmetic"]]
      .filter(([number]) => number > 0).map(([number, what]) => `${number.toLocaleString("en")} ${what}`);
    const notDrawn = hidden.length > 0 ? ` Not drawn: ${hidden.join(", ")}.` : "";
    return `${count(nodes.length, "node")}, ${count(groups.length, "fused group")}.${notDrawn}`;
  }

  #measureNote() {
    const { nodes, inputs, profile } = this.#report;
    if (profile) {
      const { total_us: total, transfers_us: transfers, nodes_on_other_stores: moved, runs } = profile;
      return [
        `Work is the ${duration(total)} that the tasks of one run took${runs > 1 ? `, as the mean of ${runs}` : ""}.`,
        " Fused nodes share theirs by estimate.",
        transfers > 0 && ` Copies and conversions took another ${duration(transfers)}.`,
        moved > 0 && ` The trace has ${count(moved, "node")} on another store.`,
      ];
    }
    return [
      `Work is an estimate: ${operations(nodes.reduce((sum, node) => sum + node.flops, 0))}.`,
      inputs.some((input) => input.type.includes("?")) &&
        [" Open dimensions are at their smallest; ", html("code", {}, "--input_shape"), " sets them."],
      nodes.some((node) => node.kind === "control") && " Every branch and loop body counts once.",
      " With ", html("code", {}, "--profile"), " it is measured time.",
    ];
  }

  #showShares() {
    const stores = this.#report.stores.filter(({ taken }) => taken.nodes.length > 0)
      .sort((a, b) => b.taken.share - a.taken.share);
    refill(byId("shares"), stores.map(({ name, taken }) =>
      html("span", { style: `${this.#colourOf(name)}; flex-grow: ${taken.share}` })));
    refill(byId("legend"), stores.map(({ name, taken }) => this.#row(taken.nodes,
      html("span", { class: "line" }, swatch(this.#colourOf(name)), html("span", { class: "rest" }, name),
        html("span", { class: "quiet" }, count(taken.nodes.length, "node")),
        html("b", { class: "number" }, percent(taken.share))))));
  }

  #showRanking({ name, taken, missing, not_asked: notAsked }) {
    const measure = this.#report.measure === "time" ? "measured time" : "estimated operations";
    refill(byId("lead"), "It has ", html("b", {}, percent(taken.share)), ` of the ${measure}`,
      missing.length > 0 ? ". These operators would move the most to it:" : ", and lacks no operator.");
    byId("ranking").setAttribute("style", this.#colourOf(name));
    refill(byId("ranking"), missing.map((entry) => html("li", {}, this.#entry(entry, missing[0].share))));
    refill(byId("not-asked"), notAsked.nodes.length > 0 && this.#row(notAsked.nodes, html("span", { class: "cause" },
      `It lists the operators of ${count(notAsked.nodes.length, "node")} (${percent(notAsked.share)}) that another `,
      "store took first. Try ", html("code", {}, `--prefer ${name}`), ".")));
  }

  #entry({ op, domain, share, nodes, causes }, largest) {
    const more = causes.length - Overview.CAUSES_SHOWN;
    return this.#row(nodes,
      html("span", { class: "line" }, html("b", {}, domain ? `${domain}.${op}` : op),
        html("span", { class: "rest quiet number" }, count(nodes.length, "node")),
        html("b", { class: "number" }, `+${percent(share)}`.replace("+<", "<"))),
      html("span", { class: "bar" }, html("span", { style: `width: ${largest > 0 ? (100 * share) / largest : 0}%` })),
      causes.slice(0, Overview.CAUSES_SHOWN).map((cause) => html("span", { class: "cause" },
        cause.listed ? [html("span", { class: "refused" }, "refused"), ` because ${cause.reason}`] : "not listed",
        causes.length > 1 && ` (${count(cause.nodes.length, "node")})`)),
      more > 0 && html("span", { class: "cause" }, `and ${count(more, "other reason")}`));
  }
}
