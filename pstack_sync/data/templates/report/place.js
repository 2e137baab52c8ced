// Where the reader is: the first thing under the bar, and what is unfolded. A place outlives a change of the filters.
import { all } from "./filter.js";

/** @typedef {{ element: Element, top: number }} Spot */
/** @typedef {{ spot: Spot, opened: Set<Element> }} Place */

const LANDMARKS = "h2, h3, summary, tr, li, .flag, .hunk, .gap";

const barBottom = () => Math.max(0, all("#filters")[0].getBoundingClientRect().bottom);

/** @param {Element} element */
export function isInSight(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return element.checkVisibility() && bottom > barBottom() && top < innerHeight;
}

/**
 * Returns the first landmark in sight. Only the parts of the page that are in sight are looked into.
 * @param {Element} [within]
 * @returns {Element | undefined}
 */
export function firstInSight(within = all("main")[0]) {
  for (const child of within.children) {
    if (!isInSight(child)) continue;
    const found = child.matches(LANDMARKS) ? child : firstInSight(child);
    if (found) return found;
  }
}

/**
 * @param {Element} [element] What the reader is looking at, if that is known.
 * @returns {Spot}
 */
export function spotOf(element = firstInSight() ?? document.body) {
  return { element, top: element.getBoundingClientRect().top };
}

/** @param {Element} element */
export function unfoldTo(element) {
  const inner = element.matches("summary") ? element.parentElement?.parentElement : element;
  for (let at = inner; at; at = at.parentElement) if (at instanceof HTMLDetailsElement) at.open = true;
}

/**
 * Puts a spot back where it was in the window.
 * @param {Spot} spot
 */
export function returnTo({ element, top }) {
  unfoldTo(element);
  scrollBy(0, element.getBoundingClientRect().top - top);
}

/** @returns {Place} */
export const currentPlace = () => ({ spot: spotOf(), opened: new Set(all("details[open]")) });

/** @param {Place} place */
export function restore({ spot, opened }) {
  for (const details of [...all("details[open]"), ...opened]) details.toggleAttribute("open", opened.has(details));
  returnTo(spot);
}
