// The measures over time. A line's dashes tell its run; its colour tells its part, or else its run.

const RUN_STYLES = {
  run: { colour: "#0072b2", dashes: null, width: 2.4 },
  plain: { colour: "#d55e00", dashes: "6 3", width: 1.8 },
  control: { colour: "#6b7280", dashes: "1.5 3.5", width: 1.8 },
};
const PIN_STYLES = [["#009e73", "10 3 2 3"], ["#cc79a7", "12 4"], ["#8c6d31", "8 3 2 3 2 3"], ["#56b4e9", "3 3"]]
  .map(([colour, dashes]) => ({ colour, dashes, width: 1.5 }));
const PART_COLOURS = ["#5b4bc4", "#0f9488", "#d1437b", "#b7791f", "#2f7fd0", "#5c8a1e", "#c2410c", "#475569"];

const precise = (value) => (Number.isInteger(value) || Math.abs(value) >= 1000 ? count(Math.round(value)) : value.toPrecision(4));

/** Round values that enclose a range. */
function ticks(low, high, wanted) {
  const rough = (high - low) / wanted;
  const power = 10 ** Math.floor(Math.log10(rough));
  const gap = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999);
  const [first, last] = [Math.floor(low / gap + 1e-9), Math.ceil(high / gap - 1e-9)];
  return Array.from({ length: last - first + 1 }, (_, index) => Number(((first + index) * gap).toPrecision(12)));
}

const stroke = ({ colour, dashes, width }) => ({ stroke: colour, "stroke-dasharray": dashes, "stroke-width": width });
const swatch = (style) => h("svg.swatch", { viewBox: "0 0 22 8" }, h("path", { d: "M1 4H21", ...stroke(style) }));

function plot(area, lines, lastStep) {
  const [width, height] = [area.clientWidth, area.clientHeight];
  const points = lines.flatMap((line) => line.points);
  if (!points.length) return fill(area, h("p.empty", "Nothing to measure yet."));
  let [low, high] = [Math.min, Math.max].map((pick) => points.reduce((best, [, value]) => pick(best, value), points[0][1]));
  if (high - low <= Math.abs(high) * 1e-6) [low, high] = [low - Math.abs(low) * 0.05, high + (Math.abs(high) * 0.05 || 1)];
  const levels = ticks(low, high, height > 110 ? 4 : 3);
  const decimals = Math.max(0, -Math.floor(Math.log10(levels[1] - levels[0]) + 1e-9));
  const names = levels.map((level) => (high >= 1e4
    ? level.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 6 })
    : level.toFixed(decimals)));
  const left = 8 + 6 * Math.max(...names.map((name) => name.length));
  const x = (step) => left + 3 + (width - left - 12) * step / lastStep;
  const y = (value) => 9 + (height - 27) * (levels.at(-1) - value) / (levels.at(-1) - levels[0]);
  const cursor = h("line.cursor", { y1: 4, y2: height - 18, visibility: "hidden" });

  area.onpointermove = (event) => {
    const pointer = event.clientX - area.getBoundingClientRect().left;
    const [step] = points.reduce((best, point) => (Math.abs(x(point[0]) - pointer) < Math.abs(x(best[0]) - pointer) ? point : best));
    Object.entries({ x1: x(step), x2: x(step), visibility: "visible" }).forEach((entry) => cursor.setAttribute(...entry));
    showTip(area, event, h("b", `Step ${step}`), lines.map((line) => {
      const point = line.points.find(([at]) => at === step);
      return point && h(".spread", h("span", swatch(line.style), line.title), h("b", precise(point[1])));
    }));
  };
  area.onpointerleave = (event) => (cursor.setAttribute("visibility", "hidden"), showTip(area, event));
  fill(area, h("svg", { width, height },
    levels.map((level, index) => [
      h("line", { x1: left, x2: width - 6, y1: y(level), y2: y(level) }),
      h("text", { x: left - 5, y: y(level) + 3.5, "text-anchor": "end" }, names[index]),
    ]),
    ticks(0, lastStep, 4).filter((step) => Number.isInteger(step) && step <= lastStep).map((step) =>
      h("text", { x: x(step), y: height - 3, "text-anchor": "middle" }, step ? String(step) : "step 0")),
    cursor,
    lines.filter((line) => line.points.length).reverse().map(({ points, style, title }) => [
      h("path", { d: `M${points.map(([step, value]) => `${x(step)} ${y(value)}`).join("L")}`, ...stroke(style), "data-line": title }),
      h("circle", { cx: x(points.at(-1)[0]), cy: y(points.at(-1)[1]), r: style.width + 0.8, fill: style.colour }),
    ])));
}

function Charts(page) {
  const SHORT = { "Novelty and diversity": "Novelty & diversity", "Treated and untreated users": "Treatment" };
  const [tabs, legend, figures] = [h(".tabs"), h(".legend"), h(".figures")];
  const pin = h("button", { onclick: () => page.send("pin"), title: "Keep this run's lines, to compare with the next" }, icon("pin"), "Pin this run");
  let [chosen, listed] = ["Overview", null];

  function showLegend(runs, withPlain) {
    if (listed === JSON.stringify([runs, withPlain])) return;
    listed = JSON.stringify([runs, withPlain]);
    const entry = ({ title, style, pinned }) => h("span.entry", { title }, swatch(style), h("span", title),
      pinned >= 0 && h("button.remove", { "aria-label": `Remove pin ${pinned + 1}`, onclick: () => page.send("unpin", pinned) }, "×"));
    const plain = withPlain !== null && h("label.entry", { title: "The same recommender and seed. It takes time at every step." },
      h("input", { type: "checkbox", checked: withPlain ? "" : null, onchange: (event) => page.send("compare", event.target.checked) }),
      swatch(RUN_STYLES.plain), "Without reranker");
    fill(legend, entry(runs[0]), plain, runs.slice(1).filter((run) => run.kind !== "plain").map(entry));
  }

  function update() {
    const [sections, progress] = [new Map(page.get("charts")), page.get("progress")];
    const firstPin = progress.runs.filter((run) => run.kind !== "pin").length;
    const runs = progress.runs.map((run, index) => ({ ...run, pinned: index - firstPin, style: RUN_STYLES[run.kind] ?? PIN_STYLES[index - firstPin] }));
    const section = sections.has(chosen) ? chosen : "Overview";
    showTabs(tabs, [...sections.keys()].map((name) => [name, SHORT[name] ?? name]), section, (name) => ((chosen = name), update()));
    showLegend(runs, progress.withPlain);
    pin.disabled = !progress.step;

    const charts = sections.get(section).map(({ name, topic, title, explanation, lines }) => {
      const parts = [...new Set(lines.map((line) => line.part))].filter(Boolean);
      const colourOf = (part) => PART_COLOURS[parts.indexOf(part) % PART_COLOURS.length];
      const styled = lines.map(({ run, part, points }) => ({
        points,
        title: part ? `${runs[run].title}, ${part}` : runs[run].title,
        style: part ? { ...runs[run].style, colour: colourOf(part) } : runs[run].style,
      }));
      const latest = lines.find((line) => !line.run && !line.part)?.points.at(-1);
      const area = h(".plot");
      const figure = h("figure", { "data-measure": name },
        h("figcaption",
          h(".spread", h("h3", { title }, topic ? [`${topic} `, h("span.help", title)] : title), latest && h("b.latest", precise(latest[1]))),
          h("p.help", explanation)),
        area,
        parts.length > 0 && h(".scale", parts.map((part) => h("span", dot(colourOf(part)), part))));
      return { figure, area, styled };
    });
    fill(figures, charts.map((chart) => chart.figure));
    // A long run's axis grows with it, so that its first steps can be seen.
    const reached = Math.max(progress.step, ...charts.flatMap(({ styled }) => styled.map((line) => line.points.at(-1)?.[0] ?? 0)));
    const lastStep = Math.max(Math.min(progress.steps, 50 * Math.ceil((reached + 1) / 50)), reached, 1);
    charts.forEach(({ area, styled }) => plot(area, styled, lastStep));
  }

  page.watch(["charts", "progress"], update);
  page.whenResized(figures, update);
  return h("section.card.charts", h("header", tabs, pin), legend, figures);
}
