// The network's card: zooming, panning, picking a user, and the key.

function Network(page) {
  const canvas = h("canvas", { role: "img", "aria-label": "The network" });
  const [views, key, sample] = [h(".switcher", { "aria-label": "Run to show" }), h(".key"), h(".sample")];
  const story = h("p.story");
  // The middle of the view is kept in the layout's units, so that it survives a resize.
  let view = null;
  let scene, painted, repainting, drag;

  function camera() {
    const [left, right, top, bottom] = scene.bounds;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    const { zoom, x, y } = view ?? { zoom: 1, x: (left + right) / 2, y: (top + bottom) / 2 };
    const scale = zoom * Math.max(Math.min((width - 70) / (right - left), (height - 30) / (bottom - top)), 1e-3);
    return { zoom, scale, x: width / 2 - x * scale, y: height / 2 + 7 - y * scale, middle: [x, y] };
  }

  function repaint() {
    clearTimeout(repainting);
    if (!canvas.clientWidth) return;
    canvas.style.transform = "";
    paint(canvas, (painted = camera()), scene, page.get("frame"), page.get("inspected"));
    canvas.dataset.step = page.get("progress").step;
  }

  /** Move the finished picture at once, and paint it anew when the hand rests. */
  function look(next) {
    view = next;
    const now = camera();
    const ratio = now.scale / painted.scale;
    canvas.style.transform = `translate(${now.x - painted.x * ratio}px, ${now.y - painted.y * ratio}px) scale(${ratio})`;
    clearTimeout(repainting);
    repainting = setTimeout(repaint, 120);
  }

  function zoomBy(factor, about) {
    const { zoom, middle: [x, y] } = camera();
    const next = Math.min(Math.max(zoom * factor, 0.5), 80);
    const [aboutX, aboutY] = about ?? [x, y];
    look({ zoom: next, x: aboutX + (x - aboutX) * zoom / next, y: aboutY + (y - aboutY) * zoom / next });
  }

  function placeUnder(event) {
    const [box, { scale, x, y }] = [stage.getBoundingClientRect(), camera()];
    return [(event.clientX - box.left - x) / scale, (event.clientY - box.top - y) / scale];
  }

  function userUnder(event) {
    const [x, y] = placeUnder(event);
    let [nearest, reach] = [null, Math.max(8 / camera().scale, 1)];
    scene.labels.forEach((_, user) => {
      const distance = Math.hypot(scene.places[2 * user] - x, scene.places[2 * user + 1] - y);
      if (distance < reach) [nearest, reach] = [user, distance];
    });
    return nearest;
  }

  const stage = h(".stage", {
    onwheel(event) {
      event.preventDefault();
      zoomBy(Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002)), placeUnder(event));
    },
    onpointerdown(event) {
      if (event.button) return;
      stage.setPointerCapture(event.pointerId);
      drag = { x: event.clientX, y: event.clientY, from: camera(), moved: false };
    },
    onpointermove(event) {
      if (drag) {
        const [dx, dy, { zoom, scale, middle }] = [event.clientX - drag.x, event.clientY - drag.y, drag.from];
        drag.moved ||= Math.hypot(dx, dy) > 4;
        if (drag.moved) look({ zoom, x: middle[0] - dx / scale, y: middle[1] - dy / scale });
      }
      const user = drag ? null : userUnder(event);
      stage.style.cursor = user === null ? "" : "pointer";
      showTip(stage, event, user !== null && [
        h("b", scene.labels[user]), h("div", `Community ${scene.discs[scene.discOf[user]].name}`),
      ]);
    },
    onpointerup(event) {
      const user = drag && !drag.moved ? userUnder(event) : undefined;
      if (user === null && page.get("inspected").found) page.send("inspect", page.get("inspected").subject, "");
      else if (Number.isInteger(user)) page.send("inspect", "user", scene.labels[user]);
      drag = null;
    },
    onpointercancel: () => (drag = null),
    onpointerleave: (event) => showTip(stage, event),
  }, canvas);

  page.watch(["scene"], () => {
    const sent = page.get("scene");
    const edge = (pick, axis, side) => pick(...sent.discs.map((disc) => disc[axis] + side * disc.radius));
    const bounds = [edge(Math.min, "x", -1), edge(Math.max, "x", 1), edge(Math.min, "y", -1), edge(Math.max, "y", 1)];
    if (String(bounds) !== String(scene?.bounds)) view = null;
    scene = { ...sent, bounds, places: new Float32Array(copyOf(sent.places)), discOf: new Uint8Array(copyOf(sent.discOf)) };
  });

  page.watch(["scene", "frame", "inspected", "progress"], () => {
    const [frame, inspected, progress] = ["frame", "inspected", "progress"].map(page.get);
    const runs = progress.runs.filter((run) => run.kind !== "pin").map((run) => [run.kind, run.title]);
    showTabs(views, runs, progress.viewed, (kind) => page.send("view", kind));
    story.textContent = story.title = progress.story;
    const stroke = (colour, style = "solid") => h("span.stroke", { style: `border-top:2px ${style} ${colour}` });
    let entries = [
      [stroke(WEAK), "New weak ties, between communities ", h("b.weak-count", count(frame.weakCount))],
      [stroke(STRONG), "New strong ties, inside one ", h("b.strong-count", count(frame.strongCount))],
    ];
    if (inspected.roles) {
      entries = ["Not reached", "Read it", "Passed it on", "Posted it"].map((text, role) => [dot(ROLE_COLOURS[role]), text]).reverse();
    } else if (inspected.found) {
      entries = [[stroke(WEAK), "Weak tie"], [stroke(STRONG), "Strong tie"], [stroke("#9fb0c9", "dashed"), "Shown, not accepted"]];
    }
    fill(key, entries.map((entry) => h("span", entry)));
    sample.textContent = frame.sample.length ? `A sample is drawn: ${frame.sample.join(", ")}. Measures count everything.` : "";
    repaint();
  });
  page.whenResized(stage, repaint);
  // Unlike other text, a canvas's labels do not change when their font arrives.
  document.fonts.load("500 11px Roboto").then(repaint, () => {});

  const button = (name, title, onclick) => h("button", { title, "aria-label": title, onclick }, icon(name));
  return h("section.network",
    h("header", story, views),
    h(".viewport", stage, h(".zoom",
      button("plus", "Zoom in", () => zoomBy(1.6)),
      button("minus", "Zoom out", () => zoomBy(1 / 1.6)),
      button("fit", "Show everything", () => look(null)))),
    h("footer", key, sample));
}
