// A line chart that fills its element.

import { svg } from "./dom.js";

const MARGIN = { left: 40, right: 10, top: 8, bottom: 22 };

/** Round numbers, about `count` steps apart, that span `low` to `high`. */
function ticks(low, high, count) {
  const rough = (high - low || Math.abs(high) || 1) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999);
  const first = Math.floor(low / step + 1e-9);
  const last = Math.max(Math.ceil(high / step - 1e-9), first + 1);
  return Array.from({ length: last - first + 1 }, (_, n) => Number(((first + n) * step).toPrecision(8)));
}

/**
 * Returns `draw(points, {others, mark})`, where points are [x, y], `others` are curves for comparison, and `mark`
 * is the point to stress. The axes hold at least the values in `xs` and `ys`.
 */
export function chart(element, { label, xs = [0], ys = [], xText = String, yText = String }) {
  let shown = [[]];

  function draw(points, { others = [], mark = points.at(-1) } = {}) {
    shown = [points, { others, mark }];
    const { clientWidth: width, clientHeight: height } = element;
    if (!width) return;
    const all = [points, ...others].flat();
    const axis = (values, count) => ticks(Math.min(...values), Math.max(...values), count);
    const across = axis([...xs, ...(all.length ? all.map(([x]) => x) : [1])], Math.max(2, width / 110));
    const up = axis([...ys, ...(all.length ? all.map(([, y]) => y) : [0, 1])], Math.max(2, height / 45));
    const scale = (marks, from, to) => (value) => from + ((value - marks[0]) / (marks.at(-1) - marks[0])) * (to - from);
    const x = scale(across, MARGIN.left, width - MARGIN.right);
    const y = scale(up, height - MARGIN.bottom, MARGIN.top);
    const curve = (line, kind) => svg("polyline", { class: kind, points: line.map(([a, b]) => `${x(a)},${y(b)}`).join(" ") });
    element.replaceChildren(
      svg("svg", { width: "100%", height, role: "img", "aria-label": mark ? `${label}: ${yText(mark[1])}` : label },
        up.map((value) => [
          svg("line", { class: "rule", x1: x(across[0]), x2: x(across.at(-1)), y1: y(value), y2: y(value) }),
          svg("text", { x: MARGIN.left - 7, y: y(value) + 4, "text-anchor": "end" }, yText(value)),
        ]),
        across.map((value) => svg("text", { x: x(value), y: height - 4, "text-anchor": "middle" }, xText(value))),
        others.map((line, n) => curve(line, `curve other series-${n}`)),
        curve(points, "curve"),
        mark && svg("circle", { cx: x(mark[0]), cy: y(mark[1]), r: 5 }),
      ),
    );
  }

  element.classList.add("chart");
  new ResizeObserver(() => draw(...shown)).observe(element);
  return draw;
}
