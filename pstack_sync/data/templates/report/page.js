const byId = (id) => document.getElementById(id);
const files = [...document.querySelectorAll(".file")];
const deltas = [...document.querySelectorAll(".delta")];
const deltasOf = (file) => file.dataset.deltas.split(" ");

function filter() {
  const [fileClass, delta, text] = ["by-class", "by-delta", "by-text"].map((id) => byId(id).value);
  const holdsText = (row) => !text || row.textContent.toLowerCase().includes(text.toLowerCase());
  const ofClass = files.filter((file) => !fileClass || file.dataset.class === fileClass);
  const chosen = new Set(ofClass.filter((file) => (!delta || deltasOf(file).includes(delta)) && holdsText(file)));
  const acting = new Set(ofClass.flatMap(deltasOf));
  for (const file of files) file.hidden = !chosen.has(file);
  for (const row of deltas) {
    row.hidden = Boolean((delta && row.id !== delta) || (fileClass && !acting.has(row.id)) || !holdsText(row));
  }
  byId("shown").value = `${chosen.size} of ${files.length} files`;
}

function clear() {
  for (const id of ["by-class", "by-delta", "by-text"]) byId(id).value = "";
  filter();
}

// A link must work even when its target is folded or filtered out.
function reveal(hash) {
  const target = byId(hash.slice(1));
  if (!target?.matches("details")) return;
  if (target.hidden) clear();
  target.open = true;
  target.scrollIntoView();
  target.querySelector("summary").focus();
}

byId("filters").addEventListener("input", filter);
byId("filters").addEventListener("reset", clear);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("expand").addEventListener("click", ({ target: button }) => {
  const open = button.textContent === "Open all";
  for (const file of files) file.open = open && !file.hidden;
  button.textContent = open ? "Close all" : "Open all";
});
byId("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input")) return;
  event.preventDefault();
  byId("by-text").focus();
});
addEventListener("click", ({ target }) => target.hash === location.hash && reveal(target.hash));
addEventListener("hashchange", () => reveal(location.hash));
filter();
reveal(location.hash);
