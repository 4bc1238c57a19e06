// The tables above the questions. A cell is a text, or a `Cell` of model.py.
function drawPlot({ plot: [low, middle, high], zero }) {
  const place = (className, from, to = from) => {
    const node = element("i", className);
    Object.assign(node.style, { left: `${from}%`, width: to > from ? `${to - from}%` : "" });
    return node;
  };
  const plot = element("span", "plot", zero === undefined ? "" : place("zero", zero));
  plot.append(place("range", low, high), place("dot", middle));
  return plot;
}

function drawCell(cell) {
  if (typeof cell === "string") return [cell];
  if (cell.filters) {
    return [button(cell.text, "link", () => {
      narrow(cell.filters);
      moveTo($("heading"), $("browser"));
    })];
  }
  const figure = element("span", "figure", element(cell.strong ? "b" : "span", "", cell.text));
  if (cell.bounds) figure.append(" ", element("small", "", cell.bounds));
  return cell.plot ? [element("span", "plotted", figure, drawPlot(cell))] : [figure];
}

// Returns a function that puts the rows in the order that the address asks for.
function drawTable(table) {
  const key = `sort.${table.id}`;
  const headers = table.header.map((name, column) => {
    const toggle = () => change({ [key]: `${state().get(key) === `${column + 1}` ? "-" : ""}${column + 1}` });
    const className = table.rows.some((cells) => cells[column].plot) ? "over-plots" : "";
    return Object.assign(element("th", className, table.sortable ? button(name, "sort", toggle) : name), { scope: "col" });
  });
  const rows = table.rows.map((cells) => element("tr", "", ...cells.map((cell, column) => {
    const node = element("td", "", ...drawCell(cell));
    node.dataset.label = table.header[column];
    return node;
  })));
  const body = element("tbody", "", ...rows);
  const node = Object.assign(element("table", "", element("thead", "", element("tr", "", ...headers)), body), { id: table.id });
  const layout = table.layout !== "half" && table.header.length > 3 ? `${table.layout} wide` : table.layout;
  $("tables").append(element("section", layout, element("h2", "", table.title), element("div", "scroll", node),
    table.note ? element("p", "note", table.note) : ""));

  let shown = 0;
  return () => {
    const asked = Number(state().get(key));
    const order = headers[Math.abs(asked) - 1] ? asked : 0;
    if (order === shown) return;
    shown = order;
    const column = Math.abs(order) - 1;
    headers.forEach((header, index) => {
      header.ariaSort = index === column ? (order > 0 ? "ascending" : "descending") : null;
    });
    const compare = (...pair) => {
      const [a, b] = pair.map((index) => table.rows[index][column]);
      if (column === 0) return Math.sign(order) * (a.text ?? a).localeCompare(b.text ?? b, undefined, { numeric: true });
      // A row without a figure comes last in either direction.
      return (a.value === undefined) - (b.value === undefined) || Math.sign(order) * (a.value - b.value) || 0;
    };
    const indices = [...rows.keys()];
    body.append(...(order ? indices.sort(compare) : indices).map((index) => rows[index]));
  };
}
