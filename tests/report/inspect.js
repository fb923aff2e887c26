// What the tests ask of a page, judged from what the browser has laid out and painted.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const one = (selector) => document.querySelector(selector);
const box = (element) => element.getBoundingClientRect();
const words = (element) => element.innerText.replace(/\s+/g, " ").trim();
const texts = (selector, within) => all(selector, within).map(words).join(" | ");
const unfold = () => all("details").forEach((details) => (details.open = true));
const middle = ({ x, y, width, height }) => ({ x: x + width / 2, y: y + height / 2 });

// The elements and attributes, without any text.
const skeleton = () => all("*").map((element) => element.tagName + element.getAttributeNames());

// Reads a place off a plot's labelled grid lines, as a person would.
function readOff(plot, axis, place) {
  const UNITS = { "": 1, Ki: 2 ** 10, Mi: 2 ** 20, ns: 1, µs: 1e3, ms: 1e6, s: 1e9 };
  const ticks = all(".axes line", plot)
    .filter((line) => box(line).width > box(line).height === (axis === "y"))
    .map((line) => {
      const [, number, unit] = line.nextElementSibling.textContent.match(/([\d.]+) ?(.*)/);
      return { place: middle(box(line))[axis], log: Math.log(number * UNITS[unit]) };
    });
  const [first, last] = [ticks[0], ticks.at(-1)];
  const share = (place - first.place) / (last.place - first.place);
  return Math.exp(first.log + share * (last.log - first.log));
}

// The most, as a ratio, by which a device's marks and curve in a plot stray from a function.
function strayFrom(plot, device, ns) {
  const curve = plot.querySelector(`.curve.d${device}`);
  const places = [
    ...all(`.marks.d${device} use`, plot).map((mark) => middle(box(mark))),
    ...[...curve.points].map((point) => point.matrixTransform(curve.getScreenCTM())),
  ];
  const ratios = places.map(({ x, y }) => readOff(plot, "y", y) / ns(readOff(plot, "x", x)));
  return Math.max(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)));
}

function textPieces() {
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const pieces = [];
  while (walker.nextNode()) {
    const range = document.createRange();
    range.selectNode(walker.currentNode);
    const { data: text, parentElement: element } = walker.currentNode;
    if (text.trim())
      for (const area of range.getClientRects()) pieces.push({ text, element, area });
  }
  return pieces;
}

// Text that is off the page, too small, or on top of other text.
function misplacedText() {
  const [SMALLEST_PX, SLACK_PX] = [9, 2];
  const pieces = textPieces();
  const overlap = (a, b) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 0.5 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > SLACK_PX;
  const { clientWidth, scrollWidth } = document.documentElement;
  const misplaced = pieces.filter(
    ({ element, area }) =>
      area.left < 0 ||
      area.right > clientWidth ||
      parseFloat(getComputedStyle(element).fontSize) < SMALLEST_PX ||
      pieces.some((other) => other.area !== area && overlap(other.area, area)),
  );
  return misplaced.map(({ text }) => text).concat(scrollWidth > clientWidth ? "scrolls" : []);
}

function luminance(color) {
  const [red, green, blue] = color
    .match(/[\d.]+/g)
    .map((value) => value / 255)
    .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

function backdrop(element) {
  if (element.matches(".strip text")) return getComputedStyle(element.previousSibling).fill;
  const color = getComputedStyle(element).backgroundColor;
  return color === "rgba(0, 0, 0, 0)" ? backdrop(element.parentElement) : color;
}

// What falls short of WCAG's contrast: 4.5 for text and 3 for lines.
function faintThings() {
  const contrast = (element, property) => {
    const colors = [getComputedStyle(element)[property], backdrop(element)];
    const levels = colors.map((color) => luminance(color) + 0.05);
    return Math.max(...levels) / Math.min(...levels);
  };
  const text = textPieces().filter(
    ({ element }) => contrast(element, element instanceof SVGElement ? "fill" : "color") < 4.5,
  );
  const lines = all(".curve").filter((curve) => contrast(curve, "stroke") < 3);
  return text.map(({ text }) => text).concat(lines.map((line) => line.classList.value));
}

const distinct = (selector, trait) => new Set(all(selector).map(trait)).size;
