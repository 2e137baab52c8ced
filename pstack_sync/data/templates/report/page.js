// Keeps the page, its controls and its URL in step, and moves through it by link and by key.
import { EVERYTHING, FILTERS, hashOf, viewOf } from "./address.js";
import { all, filter, matches, open } from "./filter.js";
import { currentPlace, firstInSight, isInSight, restore, returnTo, spotOf, unfoldTo } from "./place.js";

/** @typedef {import("./address.js").View} Shown */

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} name */
const control = (name) => /** @type {HTMLInputElement} */ (document.querySelector(`#filters [name="${name}"]`));

const bar = byId("filters");
const options = /** @type {HTMLOptionElement[]} */ (all("#by-delta [data-row]"));
const rowOfDelta = new Map(options.map((option) => [option.value, option.dataset.row ?? ""]));
const deltaOfRow = new Map(options.map((option) => [option.dataset.row, option.value]));
const unreviewed = [...new Set(all(".delta[data-group]").map((row) => row.dataset.group ?? ""))];

let view = EVERYTHING;
/** @type {string | undefined} */
let applied;
/** The unreviewed group that was shown last. */
let lastGroup = "";
/** Where the reader left each entry of the history. */
const places = /** @type {Map<number, import("./place.js").Place>} */ (new Map());
let entry = 0;

/**
 * One file can have a row in several sections, whose ids differ only in their first word.
 * @param {HTMLElement[]} rows
 */
const filesIn = (rows) =>
  new Set(rows.filter((row) => row.matches(".file, .changed, .disk")).map((row) => row.id.replace(/^\w+/, ""))).size;

/** @param {Shown} wanted */
function applyFilters(wanted) {
  const filters = hashOf({ ...wanted, target: "" });
  if (filters === applied) return;
  applied = filters;
  for (const name of FILTERS) if (control(name).value !== wanted[name]) control(name).value = wanted[name];
  // A link from another report may name a delta that this one lacks. Nothing is then shown, and the bar says so.
  const row = wanted.delta && (rowOfDelta.get(wanted.delta) ?? "none");
  const left = filter({ ...wanted, delta: row });
  // The chosen delta and its reason come before its changes.
  const [main, deltas] = [all("main")[0], byId("deltas")];
  if (row && main.firstElementChild !== deltas) main.prepend(deltas);
  if (!row && main.lastElementChild !== deltas) main.append(deltas);
  if (row && byId(row)) open(byId(row));
  byId("shown").textContent = left.length ? `${filesIn(left)} of ${filesIn(all(".row"))} files` : "Nothing matches";
  byId("expand").textContent = "Open all";
  lastGroup = byId(row)?.dataset.group ?? lastGroup;
  // The browser copies a link from its address, and never asks the script.
  for (const link of left.flatMap((shown) => all("a.own, a.self", shown))) {
    const [address] = (link.getAttribute("href") ?? "").split("?");
    if (link.getAttribute("href") !== address + filters.slice(1)) link.setAttribute("href", address + filters.slice(1));
  }
}

/** @param {Element} element */
const isFilteredOut = (element) => Boolean(element.closest("[hidden], .other"));

/**
 * Filters the page for a view, and returns the view as it could be shown: a link must work whatever the filters hide.
 * @param {Shown} wanted
 * @returns {Shown}
 */
function resolved(wanted) {
  const delta = deltaOfRow.get(wanted.target);
  if (delta !== undefined) return resolved({ ...EVERYTHING, delta });
  applyFilters(wanted);
  const target = wanted.target && byId(wanted.target);
  return target && isFilteredOut(target) ? resolved({ ...EVERYTHING, target: wanted.target }) : wanted;
}

/** The bar wraps, so the room that a link's target must leave for it is measured. */
const measureBar = () => document.documentElement.style.setProperty("--bar", `${bar.offsetHeight}px`);

/** @param {boolean} focus */
function reveal(focus) {
  for (const element of all(".current")) element.classList.remove("current");
  const target = view.target && byId(view.target);
  if (view.target && !target) byId("shown").textContent = "The link's target is not in this report";
  if (target) unfoldTo(target);
  measureBar();
  if (target) target.classList.add("current");
  if (target) target.scrollIntoView();
  else if (all("main")[0].getBoundingClientRect().top < bar.offsetHeight) all("main")[0].scrollIntoView();
  const reached = target || (view.delta && byId(rowOfDelta.get(view.delta) ?? ""));
  if (!focus || !reached) return;
  const handle = reached.querySelector(":scope > summary") ?? reached;
  if (handle === reached) reached.tabIndex = -1;
  /** @type {HTMLElement} */ (handle).focus({ preventScroll: true });
}

/**
 * @param {Shown} wanted
 * @param {{ replace?: boolean, focus?: boolean }} [how]
 */
function go(wanted, { replace = false, focus = true } = {}) {
  const [place, scrolled] = [replace ? undefined : currentPlace(), scrollY];
  view = resolved(wanted);
  reveal(focus);
  const stays = !place || hashOf(view) === (location.hash || "#");
  if (!stays) places.set(entry, place);
  if (!stays) history.replaceState({ entry, scrolled }, ""); // all that a reload leaves of the place
  entry = stays ? entry : Math.random();
  history[stays ? "replaceState" : "pushState"]({ entry }, "", hashOf(view));
}

function followAddress() {
  if (entry) places.set(entry, currentPlace());
  entry = history.state?.entry ?? Math.random();
  history.replaceState({ ...history.state, entry }, "");
  view = resolved(viewOf(location.hash));
  reveal(true);
  const place = places.get(entry);
  if (place) restore(place);
  else if (history.state.scrolled !== undefined) scrollTo(0, history.state.scrolled);
}

/** The target of the last step, unless the reader has scrolled away from it. */
function targetInSight() {
  const target = view.target ? byId(view.target) : undefined;
  return target && isInSight(target) ? target : undefined;
}

/** @param {number} by */
function stepChange(by) {
  const changes = all(".change[id]").filter((change) => !isFilteredOut(change));
  const target = targetInSight();
  // A long row may be in sight while its start is far above.
  const isAtTarget = target && (target.matches(".change") || target.getBoundingClientRect().top >= 0);
  const from = isAtTarget ? target : (firstInSight() ?? all("main")[0]);
  const side = by > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const next = changes.filter((change) => from.compareDocumentPosition(change) & side).at(by > 0 ? 0 : -1);
  if (next) go({ ...view, target: next.id }, { replace: from.matches(".change") });
}

/** Goes to the first change that the search has found, or else to its first match. */
function toFirstFound() {
  const change = all(".change[id]").find((element) => !isFilteredOut(element));
  const holder = matches[0]?.startContainer.parentElement;
  if (change) go({ ...view, target: change.id });
  else if (holder) {
    go({ ...view, target: holder.closest(".row")?.id ?? "" });
    unfoldTo(holder);
    scrollBy(0, matches[0].getBoundingClientRect().top - innerHeight / 2);
  }
}

/** @param {number} by */
function stepUnreviewed(by) {
  const row = view.delta ? undefined : firstInSight()?.closest("[data-group]");
  const group = row instanceof HTMLElement ? (row.dataset.group ?? "") : lastGroup;
  const next = unreviewed[unreviewed.indexOf(group) + by];
  if (next !== undefined) go({ ...EVERYTHING, delta: next });
}

/** Clears the filters, and leaves in its place what the reader is looking at. */
function clear() {
  if (!FILTERS.some((name) => view[name])) return;
  const target = targetInSight();
  // The chosen delta's row leads the page, and goes back to its end. The reader stays with the files.
  const first = firstInSight();
  const reading = first?.closest("#deltas") && view.delta ? all("main > :not(#deltas) .row").find(isInSight) : first;
  const spot = spotOf(target?.matches(".change") ? target : (reading ?? first));
  go({ ...EVERYTHING, target: target ? view.target : "" }, { focus: false });
  returnTo(spot);
}

/**
 * Shows a delta's reason under its tag, or takes the reason away again.
 * @param {HTMLAnchorElement} tag
 * @returns {boolean} Whether the page has a reason for that tag.
 */
function toggleReason(tag) {
  const reason = byId(tag.hash.slice(1))?.querySelector(".reason")?.textContent;
  const wasShown = tag.getAttribute("aria-expanded") === "true";
  for (const why of all(".why")) why.remove();
  for (const other of all(".tag[aria-expanded]")) other.removeAttribute("aria-expanded");
  if (!reason || wasShown) return Boolean(reason);
  const why = Object.assign(document.createElement("span"), { className: "why", role: "note" });
  why.append(`${reason} `, Object.assign(document.createElement("a"), { href: tag.hash, text: "Show its changes" }));
  tag.parentElement?.append(why);
  tag.setAttribute("aria-expanded", "true");
  return true;
}

/** @type {Record<string, () => void>} */
const KEYS = {
  "/": () => control("q").select(),
  j: () => stepChange(1),
  k: () => stepChange(-1),
  n: () => stepUnreviewed(1),
  p: () => stepUnreviewed(-1),
  Escape: clear,
};

addEventListener("keydown", (event) => {
  const isTyping = event.target === control("q") || event.target === control("delta");
  if (event.ctrlKey || event.metaKey || event.altKey || (isTyping && event.key !== "Escape")) return;
  if (!Object.hasOwn(KEYS, event.key)) return;
  event.preventDefault();
  if (event.key === "/") control("q").focus();
  KEYS[event.key]();
});
addEventListener("click", (event) => {
  const clicked = /** @type {Element} */ (event.target).closest("a[href], [data-key]");
  if (!(clicked instanceof HTMLElement) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (!(clicked instanceof HTMLAnchorElement)) KEYS[clicked.dataset.key ?? ""]();
  else if (!(clicked.matches(".tag") && toggleReason(clicked))) go({ ...view, target: viewOf(clicked.hash).target });
});
for (const name of FILTERS) {
  // A search is one step of the history, however many keys it took.
  control(name).addEventListener(name === "q" ? "input" : "change", () => {
    const replace = name === "q" && Boolean(view.q) && !view.target;
    go({ ...view, [name]: control(name).value, target: "" }, { replace, focus: false });
  });
}
bar.addEventListener("submit", (event) => event.preventDefault());
control("q").addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  control("q").blur();
  toFirstFound();
});
byId("clear").addEventListener("click", clear);
byId("expand").addEventListener("click", () => {
  const opens = byId("expand").textContent === "Open all";
  for (const row of all("details.row:not([hidden])")) row.toggleAttribute("open", opens);
  byId("expand").textContent = opens ? "Close all" : "Open all";
});
byId("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
});
new ResizeObserver(measureBar).observe(bar);
history.scrollRestoration = "manual";
addEventListener("popstate", followAddress);
followAddress();
