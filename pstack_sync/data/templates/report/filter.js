// Hides what the filters do not choose. A `.row` is what they choose among, and a `.group` goes with its last row.
// In a row, `.name` marks what a search reads beside the text.
import { patternOf, search, sidesOf } from "./search.js";

/** @typedef {import("./address.js").Filters} Choice */

const MOST_OPENED = 60;
const MOST_MARKED = 2000;

/**
 * @param {string} selector
 * @param {ParentNode} [root]
 */
export const all = (selector, root = document) => /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);

/**
 * @param {HTMLElement} element
 * @param {string} key
 */
const listed = (element, key) => element.dataset[key]?.split(" ").filter(Boolean) ?? [];

/** @param {string} text */
const plain = (text) => text.toLowerCase().replace(/\s+/g, " ");

/**
 * @param {string} selector
 * @param {HTMLElement} root
 */
const textOf = (selector, root) => all(selector, root).map((part) => plain(part.textContent));

/**
 * @template T
 * @param {() => T} make
 * @returns {() => T}
 */
function once(make) {
  /** @type {T} */
  let made;
  return () => {
    made ??= make();
    return made;
  };
}

/** @param {HTMLElement} element */
function indexed(element) {
  const changes = all(".change", element).map((change) => ({
    element: change,
    deltas: listed(change, "deltas"),
    tags: listed(change, "tags"),
    asides: once(() => textOf(".step > *, .instead s", change)),
  }));
  const deltas = listed(element, "deltas");
  const inChanges = new Set(changes.flatMap((change) => change.deltas));
  return {
    element,
    changes,
    deltas,
    sides: once(() => sidesOf(element)),
    // Such as an exclusion or a chmod, which acts on the file and on no word of it.
    wordless: deltas.filter((delta) => !inChanges.has(delta)),
    names: once(() => (element.matches("details") ? textOf(".name", element) : [plain(element.textContent)])),
  };
}

// Nothing is read until the first filter, so that a large page opens at once.
const rows = once(() => [...all(".row:not(.delta)"), ...all(".row.delta")].map(indexed));

/** @type {Set<HTMLDetailsElement>} */
const opened = new Set();

/** The matches of the search in the rows that are left, each row's in the order of its texts. */
export const matches = /** @type {Range[]} */ ([]);

/**
 * @param {Choice} choice Its `delta` is the id of the row of a delta, or of a group of deltas.
 * @returns {HTMLElement[]} The rows that are left.
 */
export function filter({ q, show, class: fileClass, delta }) {
  const phrase = plain(q).trim();
  const narrows = Boolean(phrase || show || delta);
  const active = narrows || Boolean(fileClass);
  if (!active && !document.body.classList.contains("filtered")) return all(".row");
  document.body.classList.toggle("filtered", active);
  document.body.classList.toggle("one-delta", Boolean(delta));
  for (const details of opened) details.open = false;
  opened.clear();
  matches.length = 0;
  const pattern = patternOf(phrase);

  const chosenRow = document.getElementById(delta);
  const members = new Set([delta, ...(chosenRow ? listed(chosenRow, "deltas") : [])]);
  /** @param {string[]} ids */
  const hasMember = (ids) => !delta || ids.some((id) => members.has(id));
  const deltaRows = phrase ? all(".delta") : [];
  const named = new Set(
    deltaRows.filter((row) => textOf("summary .name", row).some((text) => text.includes(phrase))).map((row) => row.id),
  );
  /** The deltas that have a change among those chosen. Their own rows come last, so all are known by then. */
  const acting = new Set();

  for (const { element, changes, deltas, sides, wordless, names } of rows()) {
    const found = search(phrase ? sides() : [], pattern);
    const ofClass = !fileClass || listed(element, "class").includes(fileClass);
    const isNamed = !phrase || names().some((text) => text.includes(phrase)) || wordless.some((id) => named.has(id));
    const isTagged = !show || listed(element, "tags").includes(show);
    const chosen = changes.filter(
      (change) =>
        hasMember(change.deltas) &&
        (isTagged || change.tags.includes(show)) &&
        (isNamed ||
          change.deltas.some((id) => named.has(id)) ||
          found.changes.has(change.element) ||
          (phrase && change.asides().some((text) => text.includes(phrase)))),
    );
    const isOfDelta = element.matches(".delta") ? !delta || delta === element.id : hasMember(deltas);
    const asAWhole = (isNamed || found.blocks.size > 0) && isTagged && isOfDelta;
    const byItsChanges = element.matches(".delta") && acting.has(element.id) && isOfDelta;
    element.hidden = !(ofClass && (asAWhole || chosen.length > 0 || byItsChanges));
    if (element.hidden) continue;
    if (show !== "unreviewed") for (const id of chosen.flatMap((change) => change.deltas)) acting.add(id);
    narrow(element, changes, new Set(chosen), found.blocks);
    if (element.querySelector(".step")) for (const change of changes) showSteps(change, delta ? members : undefined);
    matches.push(...found.ranges);
  }

  const left = rows()
    .map((row) => row.element)
    .filter((row) => !row.hidden);
  for (const group of all(".group")) {
    group.hidden = active && !group.querySelector(".row:not([hidden])");
    if (narrows && !group.hidden) open(group);
  }
  const withChanges = left.filter((row) => row.querySelector(".change, .remark, .withheld, .found"));
  for (const row of narrows ? withChanges.slice(0, MOST_OPENED) : [])
    for (const part of [row, ...all(".found", row)]) open(part);
  CSS.highlights?.set("found", new Highlight(...matches.slice(0, MOST_MARKED)));
  return left;
}

/**
 * Leaves the chosen changes alone in a row. Another one in the same passage reads as the plain text that ships.
 * @param {HTMLElement} row
 * @param {ReturnType<typeof indexed>["changes"]} changes
 * @param {Set<unknown>} chosen
 * @param {Set<Element>} blocks The blocks in which the search has found its phrase.
 */
function narrow(row, changes, chosen, blocks) {
  for (const block of all(".found", row)) block.classList.remove("found");
  for (const block of blocks) block.classList.add("found");
  if (chosen.size === changes.length && !row.classList.contains("narrowed")) return;
  row.classList.toggle("narrowed", chosen.size < changes.length);
  for (const change of changes) change.element.classList.toggle("other", !chosen.has(change));
  for (const hunk of all(".hunk", row)) hunk.hidden = !blocks.has(hunk) && !hunk.querySelector(".change:not(.other)");
}

/**
 * Where several deltas made one change, shows only what the chosen ones did.
 * @param {ReturnType<typeof indexed>["changes"][number]} change
 * @param {Set<string>} [members]
 */
function showSteps({ element, deltas }, members) {
  const steps = all(".step", element);
  for (const step of steps) step.classList.toggle("chosen", Boolean(members?.has(step.dataset.deltas ?? "")));
  const isInPart = steps.some((step) => step.matches(".chosen")) && !deltas.every((id) => members?.has(id));
  element.classList.toggle("stepped", isInPart);
}

/**
 * Opens what is folded, until the filters change.
 * @param {Element} element
 */
export function open(element) {
  if (!(element instanceof HTMLDetailsElement) || element.open) return;
  element.open = true;
  opened.add(element);
}
