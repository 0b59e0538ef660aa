// Links between each pair of communities.

function Matrix(page) {
  const [modes, grid, scale, summary] = [h(".switcher"), h(".grid"), h(".scale"), h("p.summary")];
  let mode = "all";

  /** Counts differ by orders of magnitude, so shade goes with their logarithm. */
  function shade(value, most, isInside) {
    if (!value) return "#f4f6f9";
    const strength = 0.08 + 0.92 * (Math.log1p(Math.abs(value)) / Math.log1p(most)) ** 2;
    const colour = value < 0 ? "#7e3fb5" : isInside ? "#24344f" : "#e07800";
    return `color-mix(in srgb, ${colour} ${100 * strength}%, white)`;
  }

  function update() {
    const scene = page.get("scene");
    const { discs, start, directed } = scene;
    // An undirected link inside a community is counted from both its ends.
    const links = (table, from, to) => table[from][to] / (from === to && !directed ? 2 : 1);
    const now = (from, to) => links(page.get("frame").matrix, from, to);
    const added = (from, to) => now(from, to) - links(start, from, to);
    const cells = discs.flatMap((_, from) => discs.map((_, to) => [from, to, (mode === "all" ? now : added)(from, to)]));
    const most = Math.max(...cells.map(([, , value]) => Math.abs(value)));
    const [margin, side] = [9, 91 / discs.length];
    const middle = (disc) => margin + (disc + 0.5) * side;

    const cell = ([from, to, value]) => h("rect", {
      x: margin + to * side, y: margin + from * side, width: side * 0.92, height: side * 0.92, rx: side * 0.08,
      style: `fill:${shade(value, most, from === to)}`, "data-links": value,
      onpointermove: (event) => showTip(grid, event,
        h("b", from === to ? `Inside ${discs[from].name}` : `${discs[from].name} ${directed ? "→" : "and"} ${discs[to].name}`),
        h("div", `${counted(now(from, to), "link")}, ${added(from, to) < 0 ? "" : "+"}${count(added(from, to))} since the start`)),
    });
    const mark = (disc, x, y) => {
      const { name, users } = discs[disc];
      const onpointermove = (event) => showTip(grid, event, h("b", `Community ${name}`), h("div", counted(users, "user")));
      return h("g", { onpointermove },
        h("circle", { cx: x, cy: y, r: Math.min(side * 0.42, 3.4), fill: discColour(scene, disc) }),
        side > 6 && h("text", { x, y: y + 1.3 }, [...name].slice(0, name.length > 2 ? 1 : 2).join("")));
    };
    fill(grid, h("svg", { viewBox: "0 0 100 100", role: "img", "aria-label": "Links between communities" },
      cells.map(cell),
      discs.map((_, disc) => [mark(disc, middle(disc) - side * 0.04, 4), mark(disc, 4, middle(disc) - side * 0.04)])));

    const crossing = (table) => {
      const all = table.flat().reduce((sum, value) => sum + value, 0);
      const inside = table.reduce((sum, row, disc) => sum + row[disc], 0);
      return `${(100 * (all - inside) / (all || 1)).toFixed(1)}%`;
    };
    fill(summary, h("b", crossing(page.get("frame").matrix)), " of links cross between these communities",
      page.get("progress").step ? `; at the start, ${crossing(start)}.` : ".");
    fill(scale,
      h("span", dot("#24344f"), "Inside"), h("span", dot("#e07800"), "Between"),
      cells.some(([, , value]) => value < 0) && h("span", dot("#7e3fb5"), "Lost"),
      h("span", `Darkest: ${count(most)}`));
    showTabs(modes, [["all", "All links"], ["added", "Added"]], mode, (chosen) => ((mode = chosen), update()));
  }

  grid.onpointerleave = (event) => showTip(grid, event);
  page.watch(["scene", "frame", "progress"], update);
  return h(".matrix", summary, h(".spread", h("span.help", page.get("scene").directed && "Rows follow columns"), modes), grid, scale);
}
