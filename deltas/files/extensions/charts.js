// /visualize: a bar or line chart of one series, as text and as an SVG file.
import { Type } from "typebox";
import { addTool, printable, result, saveNew, tell } from "./host.js";
import { submit } from "./runs.js";

/** @import { Command, Pi } from "./host.js" */
/** @typedef {{label: string, value: number}} Point */
/** @typedef {{kind: string, title: string, points: Point[]}} Chart */

const USAGE = "Use /visualize bar Jan=3, Feb=5, or line in place of bar, or say in words what to chart.";
const MOST_POINTS = 100;
const [COLUMNS, ROWS] = [40, 10];
const [WIDTH, HEIGHT, MARGIN, ROW_HEIGHT, LETTER] = [640, 300, 40, 24, 7];
const COLOR = "#2563eb";

/**
 * The ends of the axis, and where a value lies between them, from 0 to 1. Bars start at zero.
 * @param {Chart} chart
 */
function axisOf({ kind, points }) {
  const values = [...points.map(({ value }) => value), ...(kind === "bar" ? [0] : [])];
  const [low, high] = [Math.min(...values), Math.max(...values)];
  return { low, high, share: (/** @type {number} */ value) => (high === low ? 0.5 : (value - low) / (high - low)) };
}

/** @param {unknown[]} texts */
const longest = (texts) => Math.max(...texts.map((text) => String(text).length));

/** @param {Chart} chart */
function barText(chart) {
  const { share } = axisOf(chart);
  const width = longest(chart.points.map(({ label }) => label));
  const zero = Math.round(share(0) * COLUMNS);
  return chart.points.map(({ label, value }) => {
    const end = Math.round(share(value) * COLUMNS);
    const [left, right] = [Math.max(0, zero - end), Math.max(0, end - zero)];
    return `${label.padEnd(width)} ${"█".repeat(left).padStart(zero)}│${"█".repeat(right)} ${value}`;
  });
}

/** @param {Chart} chart */
function lineText(chart) {
  const [{ points }, { low, high, share }] = [chart, axisOf(chart)];
  const step = Math.max(1, Math.floor(COLUMNS / points.length));
  const heights = Array.from({ length: (points.length - 1) * step + 1 }, (_, column) => {
    const [from, to] = [points[Math.floor(column / step)], points[Math.ceil(column / step)]];
    return Math.round(share(from.value + ((to.value - from.value) * (column % step)) / step) * ROWS);
  });
  const rows = Array.from({ length: ROWS + 1 }, (_, row) => {
    const marks = heights.map((height, column) => (height !== ROWS - row ? " " : column % step ? "·" : "●"));
    const tick = { [Math.round(share(low) * ROWS)]: low, [Math.round(share(high) * ROWS)]: high }[ROWS - row] ?? "";
    return `${String(tick).padStart(longest([low, high]))} │${marks.join("")}`.trimEnd();
  });
  return [...rows, points.map(({ label, value }) => `${label}: ${value}`).join(", ")];
}

/** @param {unknown} text */
const escaped = (text) => String(text).replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);

/** @type {(x: number, y: number, anchor: string, text: unknown) => string} */
const svgText = (x, y, anchor, text) => `<text x="${x}" y="${y}" text-anchor="${anchor}">${escaped(text)}</text>`;

/** @param {Chart} chart */
function barShapes(chart) {
  const [{ points }, { share }] = [chart, axisOf(chart)];
  const left = MARGIN + LETTER * longest(points.map(({ label }) => label));
  const x = (/** @type {number} */ value) => left + Math.round(share(value) * WIDTH);
  const shapes = points.flatMap(({ label, value }, row) => {
    const [y, from, to] = [MARGIN + row * ROW_HEIGHT, Math.min(x(0), x(value)), Math.max(x(0), x(value))];
    const bar = `<rect x="${from}" y="${y}" width="${to - from}" height="18" fill="${COLOR}"/>`;
    return [svgText(left - 8, y + 13, "end", label), bar, svgText(to + 6, y + 13, "start", value)];
  });
  const bottom = MARGIN + points.length * ROW_HEIGHT;
  const right = left + WIDTH + LETTER * longest(points.map(({ value }) => value));
  return { right, bottom, shapes: [...shapes, `<path d="M${x(0)} ${MARGIN - 4}V${bottom}" stroke="gray"/>`] };
}

/** @param {Chart} chart */
function lineShapes(chart) {
  const [{ points }, { low, high, share }] = [chart, axisOf(chart)];
  const [left, step, bottom] = [MARGIN + LETTER * longest([low, high]), WIDTH / points.length, MARGIN + HEIGHT + 12];
  const x = (/** @type {number} */ index) => left + Math.round((index + 0.5) * step);
  const y = (/** @type {number} */ value) => MARGIN + Math.round((1 - share(value)) * HEIGHT);
  const labelEvery = Math.ceil((LETTER * (longest(points.map(({ label }) => label)) + 1)) / step);
  const line = points.map(({ value }, index) => `${x(index)},${y(value)}`).join(" ");
  const shapes = [
    `<path d="M${left} ${MARGIN - 4}V${bottom}H${left + WIDTH}" fill="none" stroke="gray"/>`,
    ...[...new Set([low, high])].map((value) => svgText(left - 8, y(value) + 4, "end", value)),
    `<polyline points="${line}" fill="none" stroke="${COLOR}" stroke-width="2"/>`,
    ...points.flatMap(({ label, value }, index) => [
      `<circle cx="${x(index)}" cy="${y(value)}" r="3"><title>${escaped(`${label}: ${value}`)}</title></circle>`,
      ...(index % labelEvery ? [] : [svgText(x(index), bottom + 18, "middle", label)]),
    ]),
  ];
  return { right: left + WIDTH, bottom, shapes };
}

/**
 * Saves the chart as SVG, and returns the chart as text with the file's path.
 * @param {Chart} given
 */
function draw({ kind, title, points }) {
  if (points.length === 0 || points.length > MOST_POINTS || !points.every(({ value }) => Number.isFinite(value))) {
    throw new Error(`A chart needs 1 to ${MOST_POINTS} points, each with a finite number.`);
  }
  const oneLine = (/** @type {string} */ text) => printable(text.replace(/\s+/g, " ").trim());
  const chart = {
    kind,
    title: oneLine(title),
    points: points.map(({ label, value }) => ({ label: oneLine(label), value })),
  };
  const { right, bottom, shapes } = (kind === "bar" ? barShapes : lineShapes)(chart);
  const size = `width="${right + MARGIN}" height="${bottom + MARGIN}"`;
  const svg = [
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} role="img" font-family="sans-serif" font-size="12">`,
    `<title>${escaped(chart.title || `A ${kind} chart`)}</title>`,
    `<rect ${size} fill="white"/>`,
    `<g font-size="16">${svgText(MARGIN, 24, "start", chart.title)}</g>`,
    ...shapes,
    "</svg>\n",
  ];
  const file = saveNew("pstack-charts", "chart.svg", svg.join("\n"));
  return [chart.title, ...(kind === "bar" ? barText : lineText)(chart), `Saved as ${file}`].filter(Boolean).join("\n");
}

/**
 * @param {Pi} pi
 * @returns {Command}
 */
export function charts(pi) {
  addTool(pi, {
    name: "pstack_chart",
    label: "Chart",
    description: "This is `/visualize`. It draws measured numbers as text, and saves an SVG file outside the project.",
    parameters: Type.Object({
      kind: Type.Enum(["bar", "line"], { type: "string" }),
      title: Type.String({ description: "With the unit" }),
      points: Type.Array(Type.Object({ label: Type.String(), value: Type.Number() })),
    }),
    execute: async (_id, chart) => result(draw(chart)),
  });

  return async (args, ctx) => {
    if (!args) return tell(ctx, USAGE);
    const [, kind, data] = args.match(/^(bar|line)\s+(.*=.*)$/s) ?? [];
    if (!kind) return submit(pi, ctx, `Chart this with pstack_chart, from real numbers, and show me the text: ${args}`);
    // A comma before three digits may be part of a number, which is then refused.
    const pairs = data.split(/[,;\n]/.test(data) ? /,(?!\d{3}\b)|[;\n]/ : /\s+/).map((pair) => pair.trim());
    const points = pairs.map((pair) => {
      const [, label, value] = pair.match(/^([^=]+)=\s*([-+]?\d*\.?\d+(?:e[-+]?\d+)?)$/i) ?? [];
      if (!value) throw new Error(`"${pair}" is not LABEL=NUMBER. ${USAGE}`);
      return { label, value: Number(value) };
    });
    tell(ctx, draw({ kind, title: "", points }));
  };
}
