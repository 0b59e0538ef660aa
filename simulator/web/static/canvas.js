// Painting the network. `camera` maps the layout to pixels: pixel = place × scale + offset.

const NIGHT = "#0e1626";
const WEAK = "#ffb627";
const STRONG = "#ffffff";
const ROLE_COLOURS = ["#2b374d", "#4f9dff", "#ffb627", "#ff5c8a"];

function paint(canvas, camera, scene, frame, inspected) {
  const pen = canvas.getContext("2d");
  const density = window.devicePixelRatio;
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  [canvas.width, canvas.height] = [width * density, height * density];
  pen.scale(density, density);
  const at = (x, y) => [x * camera.scale + camera.x, y * camera.scale + camera.y];
  const placeOf = (user) => at(scene.places[2 * user], scene.places[2 * user + 1]);
  const centres = scene.discs.map((disc) => at(disc.x, disc.y));

  function circle(x, y, radius) {
    pen.beginPath();
    pen.arc(x, y, radius, 0, 2 * Math.PI);
  }

  /** Links between two discs are drawn together, so that thousands read as one flow. */
  function link([x1, y1], from, [x2, y2], to) {
    pen.beginPath();
    pen.moveTo(x1, y1);
    if (from === to) pen.lineTo(x2, y2);
    else {
      const [[ax, ay], [bx, by]] = [centres[from], centres[to]];
      const [dx, dy] = [bx - ax, by - ay];
      pen.bezierCurveTo(
        ax + 0.42 * dx - 0.07 * dy, ay + 0.42 * dy + 0.07 * dx,
        ax + 0.58 * dx - 0.07 * dy, ay + 0.58 * dy + 0.07 * dx, x2, y2,
      );
    }
    pen.stroke();
  }

  function links(bytes, colour, opacity) {
    const ends = new Uint32Array(copyOf(bytes));
    // Lines of one device pixel take the browser's fast path.
    Object.assign(pen, { strokeStyle: colour, lineWidth: 1 / density, globalAlpha: Math.min(opacity * density, 1) });
    for (let index = 0; index < ends.length; index += 2) {
      const [source, target] = [ends[index], ends[index + 1]];
      link(placeOf(source), scene.discOf[source], placeOf(target), scene.discOf[target]);
    }
  }

  function users(colourOf, opacity, grownBy = () => 1) {
    const sizes = new Float32Array(copyOf(frame.sizes));
    pen.globalAlpha = opacity;
    let colour;
    sizes.forEach((size, user) => {
      const [x, y] = placeOf(user);
      const radius = Math.min(0.58 * size * camera.scale, 5 * size) * grownBy(user);
      if (!radius || x < -radius || y < -radius || x > width + radius || y > height + radius) return;
      if (colour !== colourOf(user)) pen.fillStyle = colour = colourOf(user);
      if (radius < 0.9) pen.fillRect(x - 0.9 * radius, y - 0.9 * radius, 1.8 * radius, 1.8 * radius);
      else circle(x, y, radius), pen.fill();
    });
  }

  function label(text, x, y, colour) {
    Object.assign(pen, { globalAlpha: 1, textAlign: "center", lineJoin: "round", lineWidth: 3.5 });
    Object.assign(pen, { font: `500 11px ${getComputedStyle(canvas).fontFamily}`, strokeStyle: NIGHT, fillStyle: colour });
    const short = text.length > 24 ? `${text.slice(0, 23)}…` : text;
    pen.strokeText(short, x, y);
    pen.fillText(short, x, y);
  }

  function oneUser({ found, list }) {
    const home = at(...found.place);
    for (const person of list) {
      pen.strokeStyle = person.weak ? WEAK : STRONG;
      Object.assign(pen, { lineWidth: person.accepted ? 2.5 : 1, globalAlpha: person.accepted ? 1 : 0.7 });
      pen.setLineDash(person.accepted ? [] : [4, 4]);
      link(home, 0, at(...person.place), 0);
    }
    pen.setLineDash([]);
    for (const person of [...list, found]) {
      Object.assign(pen, { globalAlpha: 1, lineWidth: person === found ? 2.5 : 1, strokeStyle: "#fff" });
      pen.fillStyle = discColour(scene, person.disc);
      circle(...at(...person.place), person === found ? 7 : 4);
      pen.fill();
      pen.stroke();
    }
    label(found.label, home[0], home[1] - 13, "#fff");
  }

  // The more lines there are, and the closer together, the fainter each must be.
  const opacityFor = (bytes) => Math.min(0.8, Math.sqrt(camera.zoom * width * height / (bytes / 8 + 1)) / 68);
  const newOpacity = opacityFor(frame.weak.byteLength + frame.strong.byteLength);
  const hasNew = frame.weakCount + frame.strongCount > 0;
  links(frame.old, "#8fa6cc", opacityFor(frame.old.byteLength) * (hasNew || inspected.found ? 0.35 : 0.7));
  if (!inspected.found) links(frame.weak, WEAK, newOpacity);
  // Discs veil the links that pass under them, which would otherwise hide their users.
  scene.discs.forEach((disc, index) => {
    circle(...centres[index], (disc.radius + 0.5) * camera.scale);
    for (const [fillStyle, globalAlpha] of [[NIGHT, Math.min(0.62 / camera.zoom, 0.62)], [discColour(scene, index), 0.1]]) {
      Object.assign(pen, { fillStyle, globalAlpha }).fill();
    }
  });
  const ofDisc = (user) => discColour(scene, scene.discOf[user]);
  if (inspected.roles) {
    const roles = new Uint8Array(copyOf(inspected.roles));
    ROLE_COLOURS.forEach((colour, role) => users(() => colour, 1, (user) => (roles[user] === role) * (role > 1 ? 1.3 : 1)));
  } else if (inspected.found) {
    users(ofDisc, 0.35);
    oneUser(inspected);
  } else {
    users(ofDisc, 0.95);
    links(frame.strong, STRONG, newOpacity);
  }
  scene.discs.forEach((disc, index) => {
    const [x, y] = centres[index];
    label(disc.name, x, y - (disc.radius + 0.5) * camera.scale - 4, discColour(scene, index));
  });
}
