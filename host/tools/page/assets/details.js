// The panel with all that is known of one node.
class Details {
  static LINKS_SHOWN = 12;

  #report;
  #colourOf;
  #onSelect;
  #makers = new Map();
  #readers = new Map();

  constructor(report, colourOf, onSelect) {
    this.#report = report;
    this.#colourOf = colourOf;
    this.#onSelect = onSelect;
    report.nodes.forEach((node, position) => {
      for (const value of node.outputs.filter(Boolean)) this.#makers.set(value.id, [position]);
      for (const value of node.inputs.filter(Boolean)) {
        if (!this.#readers.has(value.id)) this.#readers.set(value.id, new Set());
        this.#readers.get(value.id).add(position);
      }
    });
  }

  show(position) {
    const panel = byId("details");
    panel.hidden = position === null;
    if (position === null) return;
    const node = this.#report.nodes[position];
    const section = (title, items) => items.length > 0 && [html("h3", {}, title), items];
    refill(panel,
      html("div", { class: "line" }, html("h2", { class: "rest" }, node.op),
        html("button", { id: "close", "aria-label": "Close", onclick: () => this.#onSelect(null) }, "×")),
      html("code", { id: "node-name" }, node.name),
      html("dl", {}, this.#facts(node).filter(([, text]) => text).map(([term, text]) =>
        [html("dt", {}, term), html("dd", {}, text)])),
      section("Why not elsewhere", node.refusals.map(({ store, reason }) => html("div", { class: "item" },
        html("b", {}, swatch(this.#colourOf(store)), ` ${store}`), html("span", {}, reason)))),
      section("Inputs", node.inputs.map((value) => this.#operand(value, "from", this.#makers))),
      section("Outputs", node.outputs.map((value) => this.#operand(value, "to", this.#readers))));
    panel.scrollTop = 0;
  }

  #facts(node) {
    const { groups, nodes, measure } = this.#report;
    const members = node.group_id === null ? [] : nodes.filter((other) => other.group_id === node.group_id);
    const share = ` (${percent(node.share)})`;
    const groupTime = members.reduce((sum, member) => sum + member.time_us, 0);
    return [
      ["Store", node.store !== null && [swatch(this.#colourOf(node.store)), ` ${node.stores.join(", ")}`]],
      ["Operator", `${node.domain || "ai.onnx"}, version ${node.version}`],
      ["Note", node.note],
      ["Inside", node.inside && this.#link(nodes[node.inside.node].op, node.inside.node)],
      ["Fused as", members.length > 0 && `${groups[node.group_id].type}, ${count(members.length, "node")}`],
      ["Estimate", node.flops > 0 && operations(node.flops) + (measure === "flops" ? share : "")],
      ["Time", node.time_us > 0 && duration(node.time_us) + share +
        (members.length > 1 ? `, its share of the group's ${duration(groupTime)}` : "")],
    ];
  }

  #operand(value, direction, neighboursByValue) {
    if (value === null) return html("div", { class: "item quiet" }, "absent");
    const neighbours = [...(neighboursByValue.get(value.id) ?? [])];
    const more = neighbours.length - Details.LINKS_SHOWN;
    const remark = (text) => html("span", { class: "quiet" }, text);
    const transfers = (verb, list) => list.filter((transfer) => transfer.value === value.name)
      .map(({ from, to, bytes }) => remark(`${verb} ${from} → ${to}, ${size(bytes)}`));
    return html("div", { class: "item" },
      html("code", {}, html("b", {}, value.type), value.constant ? " constant" : ""),
      html("code", { class: "quiet" }, value.name),
      "planned_type" in value && remark(`planned as ${value.planned_type}`),
      "format" in value && remark(`${value.format}, in ${value.memory} memory`),
      transfers("converted", this.#report.conversions),
      transfers("copied", this.#report.copies),
      neighbours.slice(0, Details.LINKS_SHOWN).map((position) => this.#link(direction, position)),
      more > 0 && remark(`and ${more} more`));
  }

  #link(words, position) {
    const { name } = this.#report.nodes[position];
    const onclick = () => this.#onSelect(position);
    return html("button", { class: "link clipped", title: name, onclick }, `${words} ${ending(name, 34)}`);
  }
}
