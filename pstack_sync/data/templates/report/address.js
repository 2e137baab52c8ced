// What the page shows, as it stands in the URL: `#TARGET?q=TEXT&show=TAG&class=CLASS&delta=ID`.
// All of it is in the fragment, which a file and a downloaded artifact keep.

/** @typedef {{ q: string, show: string, class: string, delta: string }} Filters */
/** @typedef {Filters & { target: string }} View */

/** @type {(keyof Filters)[]} */
export const FILTERS = ["q", "show", "class", "delta"];

/** @type {View} */
export const EVERYTHING = { target: "", q: "", show: "", class: "", delta: "" };

/**
 * @param {string} hash
 * @returns {View}
 */
export function viewOf(hash) {
  const [target, ...query] = hash.slice(1).split("?");
  const given = new URLSearchParams(query.join("?"));
  const view = { ...EVERYTHING, target };
  for (const name of FILTERS) view[name] = given.get(name) ?? "";
  return view;
}

/** @param {View} view */
export function hashOf(view) {
  const query = String(new URLSearchParams(FILTERS.filter((name) => view[name]).map((name) => [name, view[name]])));
  return `#${view.target}${query && `?${query}`}`;
}
