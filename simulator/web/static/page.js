// The whole page: its link to the server, the bar at the top, and the cards.

function Bar(page) {
  const { name, data, synthetic, notes, inMemory } = page.get("about");
  const play = h("button.primary.play", { onclick: () => page.send(play.dataset.action) });
  const step = h("button", { onclick: () => page.send("step") }, icon("step"), "Step");
  const reset = h("button", { onclick: () => page.send("reset"), title: "Back to step 0, with the same settings" }, icon("reset"), "Reset");
  const [counter, done, working] = [h("span.counter"), h("div"), h("span.working", { title: "Computing" })];
  const waiting = h("div");
  const download = (what, label, title) => h("button", { title, onclick: () => page.send("download", what) }, icon("download"), label);

  page.watch(["status", "progress"], () => {
    const [{ playing, busy, canStep }, progress] = [page.get("status"), page.get("progress")];
    const [action, label] = playing ? ["pause", "Pause"] : ["play", "Play"];
    if (play.dataset.action !== action) fill(play, icon(action), label).dataset.action = action;
    play.disabled = !canStep;
    step.disabled = !canStep || playing;
    counter.textContent = `Step ${count(progress.step)} of ${count(progress.steps)}`;
    done.style.width = `${100 * progress.step / (progress.steps || 1)}%`;
    working.ariaBusy = busy > 0;
    fill(waiting, busy > 0 && h(".patience", "Still computing. On its first use, a method is also compiled."));
  });
  return h("header.top",
    h(".brand", h("h1", "weak", h("span", "ties"))),
    h(".transport", play, step, reset, h(".progress", counter, h(".track", done)), working, waiting),
    h(".about", { title: notes.join("\n") }, h("b", name), h("span", data)),
    synthetic && h("span.badge", { title: `The simulator generated ${synthetic}: they show how the model behaves, not what real users do.` }, "Synthetic data"),
    h(".downloads",
      !inMemory && download("scenario", "Scenario", "These settings as a file for weakties run"),
      download("metrics", "Metrics", "This run's measures as CSV"),
      download("comparison", "All runs", "The measures of every run in the charts as CSV")));
}

function Alert(page) {
  const text = h("span");
  const alert = h(".alert", { role: "alert" }, text, h("button.remove", { "aria-label": "Dismiss", onclick: () => (alert.hidden = true) }, "×"));
  page.watch(["status"], () => {
    text.textContent = page.get("status").error;
    alert.hidden = !text.textContent;
  });
  return alert;
}

function save({ name }, [content]) {
  const href = URL.createObjectURL(new Blob([content]));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function render({ model, el }) {
  const [watchers, observers, changed] = [[], [], new Set()];
  let awaitedFiles = 0;
  const page = {
    get: (name) => model.get(name),
    send(action, ...given) {
      awaitedFiles += action === "download";
      model.send({ action, arguments: given });
    },
    watch(names, update) {
      watchers.push([names, update]);
      update();
    },
    whenResized(element, update) {
      observers.push(new ResizeObserver(() => requestAnimationFrame(update)));
      observers.at(-1).observe(element);
    },
  };

  // A slow browser skips to the newest step, and draws each card once for all that changed.
  function refresh() {
    const due = watchers.filter(([names]) => names.some((name) => changed.has(name)));
    changed.clear();
    due.forEach(([, update]) => update());
  }

  // A shadow root keeps the styles of Solara and Jupyter out, and ours in.
  const host = el.appendChild(h("div", { "data-lm-suppress-shortcuts": "true" }));
  host.attachShadow({ mode: "open" }).append(
    h("style", model.get("styles")),
    h(".page", { style: `height:${model.get("height")}` },
      Bar(page), Controls(page), h("main", Network(page), Inspector(page), Charts(page)), Alert(page), h(".tip", { hidden: "" })));

  for (const name of new Set(watchers.flatMap(([names]) => names))) {
    model.on(`change:${name}`, () => {
      if (!changed.size) requestAnimationFrame(refresh);
      changed.add(name);
    });
  }
  // A notebook may show one widget twice, and only the view that asked saves the file.
  model.on("msg:custom", (...file) => awaitedFiles && (awaitedFiles--, save(...file)));
  return () => observers.forEach((observer) => observer.disconnect());
}

export default { render };
