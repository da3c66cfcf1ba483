// Explore: the pictures of a network that learns points.

import { svg } from "../js/dom.js";
import { canvasOf, twoSided, unpack } from "../js/raster.js";
import { colour } from "../js/theme.js";

const NODE = 44;

/** The regions, and the points on them. `current` is the point of the last step. */
export function drawPlane(canvas, points, map, current) {
  const side = (canvas.width = canvas.height = Math.round(canvas.clientWidth * devicePixelRatio));
  const pen = canvas.getContext("2d");
  if (!side) return;
  if (map) pen.drawImage(canvasOf(unpack(map)[0], twoSided), 0, 0, side, side);
  const radius = side / (points.length > 12 ? 75 : 40);
  points.forEach(([x, y, kind], n) => {
    const [across, down] = [((x + 1) / 2) * side, ((1 - y) / 2) * side];
    Object.assign(pen, { fillStyle: colour(kind ? "blue" : "orange"), strokeStyle: colour("card"), lineWidth: side / 250 });
    pen.beginPath();
    if (kind) pen.arc(across, down, radius, 0, 2 * Math.PI);
    else pen.roundRect(across - 0.9 * radius, down - 0.9 * radius, 1.8 * radius, 1.8 * radius, radius / 3);
    pen.fill();
    pen.stroke();
    if (n !== current) return;
    pen.strokeStyle = colour("ink");
    pen.beginPath();
    pen.arc(across, down, 2 * radius, 0, 2 * Math.PI);
    pen.stroke();
  });
}

export function drawNetwork(diagram, { layers, maps }) {
  const sizes = [2, ...layers.map((layer) => layer.biases.length)];
  const width = Math.max(diagram.clientWidth, 380);
  const height = Math.max(...sizes, 4) * (NODE + 14) + 22;
  const place = (layer, n) => [
    NODE / 2 + 4 + (layer * (width - NODE - 8)) / layers.length,
    (height + 22) / 2 + (n - (sizes[layer] - 1) / 2) * (layer ? NODE + 14 : 2 * NODE),
  ];
  const links = layers.flatMap(({ weights }, layer) =>
    weights.flatMap((row, from) =>
      row.map((weight, to) => {
        const [[x1, y1], [x2, y2]] = [place(layer, from), place(layer + 1, to)];
        const [start, end, middle] = [x1 + NODE / 2, x2 - NODE / 2, (x1 + x2) / 2];
        const strength = Math.tanh(Math.abs(weight) / 3);
        const look = { class: weight < 0 ? "link negative" : "link", "stroke-width": 0.7 + 5.5 * strength, opacity: 0.4 + 0.55 * strength };
        return svg("path", { ...look, d: `M${start} ${y1}C${middle} ${y1} ${middle} ${y2} ${end} ${y2}` }, svg("title", {}, `weight ${weight.toFixed(3)}`));
      }),
    ),
  );
  const inputs = ["x", "y"].flatMap((name, n) => {
    const [x, y] = place(0, n);
    return [svg("circle", { class: "node", cx: x, cy: y, r: NODE / 2 }), svg("text", { x, y }, name)];
  });
  const neurons = maps.flatMap((map, layer) =>
    unpack(map).flatMap((picture, n) => {
      const [x, y] = place(layer + 1, n).map((middle) => middle - NODE / 2);
      const square = { x, y, width: NODE, height: NODE };
      return [svg("foreignObject", square, canvasOf(picture, twoSided, { class: "thumbnail" })), svg("rect", { class: "frame", rx: 7, ...square })];
    }),
  );
  const captions = sizes.map((_, layer) =>
    svg("text", { class: "caption", x: place(layer, 0)[0], y: 8 }, layer ? (layer < layers.length ? `hidden ${layer}` : "output") : "inputs"));
  diagram.setAttribute("viewBox", `0 0 ${width} ${height}`);
  diagram.replaceChildren(...links, ...inputs, ...neurons, ...captions);
}
