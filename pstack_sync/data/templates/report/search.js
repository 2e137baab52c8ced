// Finds a phrase in the text of a row, as that text ships and as it was, whatever changes the phrase runs across.

/** @typedef {{ text: string, nodes: Text[], starts: number[] }} Side */
/** @typedef {{ changes: Set<Element>, blocks: Set<Element>, ranges: Range[] }} Found */

/** Stands between two blocks of a diff, where the page has left out any white space. */
const JOINT = "\u0001";
const MOST_RANGES = 200;

/** @param {string} phrase */
export function patternOf(phrase) {
  const letters = [...phrase].map((letter) =>
    letter === " " ? `[\\s¶${JOINT}]+` : `${letter.replace(/[$()*+.?[\\\]^{|}]/, "\\$&")}${JOINT}*`,
  );
  return new RegExp(letters.join(""), "giu");
}

/**
 * @param {Element} row
 * @param {string} hidden The selector of the words that this side lacks.
 * @returns {Side}
 */
function sideOf(row, hidden) {
  /** @type {Side} */
  const side = { text: "", nodes: [], starts: [] };
  /** @param {Node} node */
  function read(node) {
    if (node instanceof Text) {
      side.nodes.push(node);
      side.starts.push(side.text.length);
      side.text += node.data;
    } else if (node instanceof Element && !node.matches(hidden)) {
      for (const child of node.childNodes) read(child);
    }
  }
  for (const block of row.querySelectorAll(".diff .text")) {
    if (!block.matches(hidden)) read(block);
    side.text += JOINT;
  }
  return side;
}

/**
 * Returns the text that ships and, if the row has changes, the earlier text. Two columns hold one text each.
 * @param {Element} row
 */
export function sidesOf(row) {
  const now = sideOf(row, ".tags, .step, del, .beside .hunk > :first-child");
  const hasOld = row.querySelector(".diff del, .diff ins");
  return hasOld ? [now, sideOf(row, ".tags, .step, ins, .beside .hunk > :last-child")] : [now];
}

/**
 * @param {number[]} starts
 * @param {number} at
 */
function nodeAt(starts, at) {
  let [low, high] = [0, starts.length - 1];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    [low, high] = starts[middle] <= at ? [middle, high] : [low, middle - 1];
  }
  return low;
}

/**
 * Returns the changes and the blocks that the matches reach, and the first matches themselves.
 * @param {Side[]} sides
 * @param {RegExp} pattern
 * @returns {Found}
 */
export function search(sides, pattern) {
  /** @type {Found} */
  const found = { changes: new Set(), blocks: new Set(), ranges: [] };
  for (const { text, nodes, starts } of sides) {
    for (const match of text.matchAll(pattern)) {
      const end = match.index + match[0].length;
      const [first, last] = [nodeAt(starts, match.index), nodeAt(starts, end - 1)];
      for (const { parentElement } of nodes.slice(first, last + 1)) {
        const [change, block] = [parentElement?.closest(".change"), parentElement?.closest(".hunk, .gap")];
        if (change) found.changes.add(change);
        if (block) found.blocks.add(block);
      }
      if (found.ranges.length >= MOST_RANGES) continue;
      const range = new Range();
      range.setStart(nodes[first], match.index - starts[first]);
      range.setEnd(nodes[last], Math.min(end - starts[last], nodes[last].length));
      found.ranges.push(range);
    }
  }
  return found;
}
