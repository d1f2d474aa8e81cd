function main({ title, report, drawing }) {
  const colourOf = storeColours(report);
  // The panel first, since it takes room from the graph.
  const select = (node) => {
    details.show(node);
    graph.select(node);
  };
  const graph = new Graph(report, drawing, colourOf, select);
  const details = new Details(report, colourOf, select);
  const overview = new Overview(title, report, colourOf, (nodes) => {
    search.clear();
    graph.highlight(nodes);
  });
  const search = new Search(report, colourOf, (nodes) => {
    overview.release();
    graph.highlight(nodes);
  }, select);

  document.title = `${title} · ${document.title}`;
  byId("zoom-in").addEventListener("click", () => graph.viewport.zoom(1.5));
  byId("zoom-out").addEventListener("click", () => graph.viewport.zoom(1 / 1.5));
  byId("fit").addEventListener("click", () => graph.viewport.fit());
  byId("colouring").addEventListener("change", ({ target }) => {
    byId("scene").classList.toggle("by-work", target.value === "work");
  });
  addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== byId("search")) {
      event.preventDefault();
      byId("search").focus();
    } else if (event.key === "Escape") {
      search.clear();
      overview.release();
      graph.highlight(null);
      select(null);
    }
  });
}

main(JSON.parse(byId("data").textContent));
