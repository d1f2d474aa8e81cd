// The drawing as SVG, and what is selected or picked out in it.
class Graph {
  #report;
  #drawing;
  #colourOf;
  #largestShare;
  #boxElements;
  #arrowElements;
  #boxOfNode = new Map();

  // `onSelect` gets the position of a node in the report, or null.
  constructor(report, drawing, colourOf, onSelect) {
    this.#report = report;
    this.#drawing = drawing;
    this.#colourOf = colourOf;
    this.#largestShare = report.nodes.reduce((largest, node) => Math.max(largest, node.share), Number.MIN_VALUE);
    drawing.boxes.forEach((box, i) => box.kind === "node" && this.#boxOfNode.set(box.node, i));
    this.#boxElements = drawing.boxes.map((box, i) => this.#drawBox(box, i));
    this.#arrowElements = drawing.arrows.map((arrow) => svg("path", { class: "arrow", d: arrow.path }));
    const frames = drawing.frames.map((frame) => this.#drawFrame(frame));
    refill(byId("scene"), frames, this.#arrowElements, this.#boxElements);

    this.viewport = new Viewport(byId("canvas"), byId("scene"), drawing, (element) => {
      const box = drawing.boxes[element.closest(".box")?.dataset.box];
      if (box?.kind === "entry" || box?.kind === "exit") this.#follow(box);
      else onSelect(box?.node ?? null);
    });
    this.viewport.fit();
  }

  // A node that is not drawn clears the selection, as null does.
  select(node) {
    const box = this.#boxOfNode.get(node);
    this.#markSelected(box);
    if (box !== undefined) this.viewport.reveal(this.#drawing.boxes[box].rect);
  }

  // Dims all other nodes, or with null none.
  highlight(nodes) {
    const matches = new Set(nodes);
    byId("scene").classList.toggle("filtered", nodes !== null);
    for (const [node, box] of this.#boxOfNode) this.#boxElements[box].classList.toggle("match", matches.has(node));
  }

  #markSelected(box) {
    this.#boxElements.forEach((element, i) => element.classList.toggle("selected", i === box));
    this.#drawing.arrows.forEach(({ from, to }, i) => {
      this.#arrowElements[i].classList.toggle("near", from === box || to === box);
    });
  }

  // Goes round the connectors of one number.
  #follow(connector) {
    const { boxes } = this.#drawing;
    const ends = boxes.filter((box) => ["exit", "entry"].includes(box.kind) && box.label === connector.label);
    const next = ends[(ends.indexOf(connector) + 1) % ends.length];
    this.#markSelected(boxes.indexOf(next));
    this.viewport.reveal(next.rect);
  }

  #drawFrame({ label, group, rect: [x, y, width, height] }) {
    const style = group === null ? "" : this.#colourOf(this.#report.groups[group].store);
    return svg("g", { class: group === null ? "frame" : "frame group", style },
      svg("rect", { x, y, width, height, rx: 9 }),
      svg("text", { x: x + 12, y: y + 9 }, shorten(label, 28)));
  }

  #drawBox(box, position) {
    const [x, y, width, height] = box.rect;
    const element = svg("g", { class: `box ${box.kind}`, transform: `translate(${x} ${y})`, "data-box": position },
      svg("rect", { class: "body", width, height, rx: box.kind === "node" ? 5 : height / 2 }));
    if (box.kind === "node") return this.#labelNode(element, box);
    const isPort = box.kind === "input" || box.kind === "output";
    const hint = box.kind === "exit" ? "Goes on in another column" : "Comes from another column";
    return populate(element, {}, [
      svg("title", {}, isPort ? `${box.kind} ${box.label}: ${box.type}` : hint),
      svg("text", { x: width / 2, y: isPort ? 15 : 12.5 }, shorten(box.label, 17)),
      isPort && svg("text", { class: "type", x: width / 2, y: 27 }, shorten(box.type, 24)),
    ]);
  }

  #labelNode(element, { node: position, label, type, rect: [, , width, height] }) {
    const node = this.#report.nodes[position];
    const load = node.share / this.#largestShare;
    const hasTime = this.#report.measure === "time" && node.time_us > 0;
    // A time that hardly matters gives way to a long name.
    const showsTime = hasTime && (label.length <= 12 || load > 0.05);
    return populate(element, { style: `${this.#colourOf(node.store)}; --load: ${Math.sqrt(load)}` }, [
      svg("title", {}, node.name),
      svg("text", { x: 8, y: 15 }, shorten(label, showsTime ? 12 : 18)),
      svg("text", { class: "type", x: 8, y: 27 }, shorten(type, 27)),
      showsTime && svg("text", { class: "time", x: width - 6, y: 14.5 }, duration(node.time_us)),
      hasTime && svg("rect", { class: "meter", x: 2, y: height - 4, width: load * (width - 4), height: 4, rx: 2 }),
    ]);
  }
}
