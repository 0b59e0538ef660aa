// The settings. Their kinds, ranges and explanations all come from the server.

function Controls(page) {
  const element = h("aside.settings", { "aria-label": "Settings" });
  const opened = new Set();
  const inputs = new Map();
  const shapes = [];

  function field(control, inSight) {
    const { kind, key, label, help, low, high } = control;
    if (kind === "heading") return h("h4", label);
    const change = (value) => page.send("change", key, value);
    const named = { name: key, "aria-label": label };
    const own = [];
    inputs.set(key, own);
    const add = (input) => (own.push(input), input);

    if (kind === "switch" || kind === "rule") {
      const box = h("input", { ...named, type: "checkbox", onchange: () => change(box.checked) });
      return h("label.field.inline", { title: help }, h("span", label), add(box));
    }
    if (kind === "choice") {
      const onchange = () => change(control.options[select.selectedIndex]);
      const select = h("select", { ...named, onchange }, control.options.map((name) => h("option", String(name))));
      return inSight
        ? h("label.field", h("h3", label), add(select), h("p.help", help))
        : h("label.field.inline", { title: help }, h("span", label), add(select));
    }
    // Text, so that the server sees what was typed and can say what is wrong with it.
    const box = h("input", { ...named, inputmode: kind === "text" ? "text" : "decimal", placeholder: "unset", autocomplete: "off" });
    box.oninput = () => (box.dataset.typing = "yes");
    box.onchange = () => (delete box.dataset.typing, change(box.value.trim()));
    const slider = kind === "slider" && h("input", {
      type: "range", min: Math.ceil(low * 100) / 100, max: high, step: 0.01, "aria-label": `${label} slider`,
      oninput: () => (box.value = slider.value),
      onchange: () => change(slider.value),
    });
    return h(".field.inline", { title: help }, h("span", label), add(box), slider && add(slider));
  }

  function build({ sight, more, folded }, index) {
    const details = folded.length > 0 && h("details", {
      open: opened.has(index) ? "" : null,
      ontoggle: () => (details.open ? opened.add(index) : opened.delete(index)),
    }, h("summary", more), folded.map((control) => field(control, false)));
    return h("section", sight.map((control) => field(control, true)), details);
  }

  function update() {
    page.get("controls").forEach((section, index) => {
      const shape = JSON.stringify(section, (name, value) => (name === "value" ? null : value));
      if (shapes[index] !== shape) {
        shapes[index] = shape;
        const old = element.children[index];
        const focused = old?.contains(element.getRootNode().activeElement) && element.getRootNode().activeElement.name;
        old ? old.replaceWith(build(section, index)) : element.append(build(section, index));
        inputs.get(focused)?.[0].focus();
      }
      for (const { key, value } of [...section.sight, ...section.folded]) {
        for (const input of inputs.get(key) ?? []) {
          if (input.type === "checkbox") input.checked = value;
          else if (!input.dataset.typing && !input.matches("[type=range]:active")) input.value = value ?? "";
        }
      }
    });
  }

  // After a refusal too, so that the controls never show a setting that the run does not have.
  page.watch(["controls", "status"], () => page.get("status").busy || update());
  if (page.get("status").busy) update();
  return element;
}
