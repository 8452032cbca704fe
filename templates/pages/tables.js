
// Sorting and filtering. This follows witness.js in one script, and uses its `element`, `recall` and `remember`.

const ROWS_AT_ONCE = 100;
const ROWS_WITHOUT_FILTER = 5;

const natural = new Intl.Collator("en", { numeric: true }).compare;

function entryOfRow(row) {
  const keys = [...row.cells].map(({ dataset, textContent }) => (dataset.key ? Number(dataset.key) : textContent));
  return { keys, id: row.id, states: row.dataset.state?.split(" ") ?? [], row: () => row };
}

// A long list of decisions comes as data. A row is made from `model` only when it is shown.
function entryOfData([id, href, place, name, text, standing, status, open, segments], model) {
  const row = () => {
    const made = model.cloneNode(true);
    const [idCell, placeCell, textCell, statusCell, splitCell] = made.cells;
    idCell.textContent = id;
    placeCell.replaceChildren(element("a", { href }, place), element("small", {}, name));
    textCell.firstChild.textContent = text;
    textCell.classList.toggle("blank", !text);
    statusCell.replaceChildren(element("span", { className: `badge ${standing}` }, status));
    const parts = segments.map(([className, size]) => element("i", { className, style: `flex:${size}` }));
    splitCell.firstChild.replaceChildren(...parts);
    const counts = segments.map(([state, size]) => `${size} ${state.replace("-", " ")}`);
    splitCell.querySelector("small").textContent = counts.join(", ");
    return made;
  };
  return { keys: [id, place + name, text, status, open], states: segments.map(([state]) => state), row };
}

function entriesOf(table) {
  const rows = [...table.tBodies[0].rows];
  const data = table.dataset.more ? JSON.parse(document.getElementById(table.dataset.more).textContent) : [];
  return rows.map(entryOfRow).concat(data.map((decision) => entryOfData(decision, rows[0])));
}

// On a narrow screen each cell shows its column's name.
function labelCells(table) {
  const labels = [...table.tHead.rows[0].cells].map((heading) => heading.textContent.trim());
  for (const cell of table.querySelectorAll("tbody td")) {
    cell.dataset.label = labels[cell.cellIndex];
    cell.classList.toggle("blank", !cell.textContent.trim());
  }
}

// `sort` counts columns from 1, and is negative for descending order.
function select(entries, { text, state, sort }) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const hasWords = (entry) => {
    entry.text ??= entry.keys.join(" ").toLowerCase();
    return words.every((word) => entry.text.includes(word));
  };
  const found = entries.filter((entry) => (!state || entry.states.includes(state)) && (!words.length || hasWords(entry)));
  const column = Math.abs(sort) - 1;
  const compare = (a, b) => (typeof a === "number" && typeof b === "number" ? a - b : natural(a, b));
  return sort ? found.sort((a, b) => Math.sign(sort) * compare(a.keys[column], b.keys[column])) : found;
}

function makeSortable(table) {
  labelCells(table);
  const entries = entriesOf(table);
  if (entries.length < 2) return;

  const name = table.ariaLabel.toLowerCase();
  const key = (field) => `${name.replaceAll(" ", "-")}.${field}`;
  const search = element("input", { type: "search", placeholder: `Filter ${name}`, ariaLabel: `Filter ${name}`, autocomplete: "off" });
  const states = table.dataset.states?.split(" ") ?? [];
  const options = states.map((state) => new Option(state.replaceAll("-", " "), state));
  const picker = element("select", { ariaLabel: `State of ${name}`, hidden: !states.length, autocomplete: "off" });
  picker.append(new Option("all", ""), ...options);
  const tally = element("output");
  const controls = element("div", { className: "controls" }, search, picker, tally);
  const showMore = element("button", { type: "button", className: "more" }, "Show more");
  table.parentNode.before(controls);
  table.parentNode.after(showMore);
  const headings = [...table.tHead.rows[0].cells];

  const fromAddress = () => ({
    text: recall(key("text")) ?? "",
    state: states.includes(recall(key("state"))) ? recall(key("state")) : "",
    sort: Math.trunc(Number(recall(key("sort")))) || 0,
    rows: Math.max(Number(recall(key("rows"))) || 0, 0),
  });
  const limit = (rows) => (table.dataset.more ? rows || ROWS_AT_ONCE : Infinity);
  let choice;
  const show = (next) => {
    const isAsRendered = !choice && !Object.values(next).some(Boolean);
    const isSame = JSON.stringify(next) === JSON.stringify(choice);
    choice = next;
    if (search.value !== next.text) search.value = next.text;
    picker.value = next.state;
    if (isSame) return;
    const found = select(entries, next);
    const shown = found.slice(0, limit(next.rows));
    if (!isAsRendered) {
      table.tBodies[0].replaceChildren();
      for (const entry of shown) table.tBodies[0].append(entry.row());
    }
    const [some, matching, all] = [shown, found, entries].map((list) => list.length.toLocaleString("en"));
    tally.value = `${some} of ${matching}${found.length < entries.length ? `, filtered from ${all}` : ""}`;
    tally.classList.toggle("partial", shown.length < entries.length);
    controls.hidden = entries.length <= ROWS_WITHOUT_FILTER && found.length === entries.length && !controls.matches(":focus-within");
    showMore.hidden = shown.length === found.length;
    headings.forEach((heading, column) => {
      heading.ariaSort = { [column + 1]: "ascending", [-column - 1]: "descending" }[next.sort] ?? null;
    });
  };
  const change = (fields) => {
    show({ ...choice, ...fields });
    remember(Object.fromEntries(Object.entries(choice).map(([field, value]) => [key(field), value])));
  };
  search.oninput = () => change({ text: search.value });
  picker.onchange = () => change({ state: picker.value });
  showMore.onclick = () => change({ rows: limit(choice.rows) * 2 });
  headings.forEach((heading, column) => {
    const label = heading.textContent.trim();
    const onclick = () => change({ sort: choice.sort === column + 1 ? -column - 1 : column + 1 });
    heading.replaceChildren(element("button", { type: "button", title: "Sort", onclick }, label), element("span", {}, label));
  });
  // A link to a row must find it, whatever the filter was. Back brings the filter again.
  addEventListener("click", (event) => {
    const id = event.target.closest("a[href^='#']")?.hash.slice(1);
    if (!id || document.getElementById(id) || !entries.some((entry) => entry.id === id)) return;
    event.preventDefault();
    history.pushState(null, "", location.href);
    change({ text: "", state: "" });
    location.replace(`#${id}`);
  });
  // Paper has no button for more.
  addEventListener("beforeprint", () => show({ ...choice, rows: table.dataset.more ? entries.length : choice.rows }));
  for (const event of ["pageshow", "popstate", "afterprint"]) addEventListener(event, () => show(fromAddress()));
  show(fromAddress());
}

// The folds of the matrix are known by their rows, so that Back finds them open.
function keepFolds() {
  const rests = [...document.querySelectorAll("tr[id] details.rest")].map((fold) => [fold.closest("tr").id, fold]);
  const open = new Set(recall("folds")?.split(" "));
  for (const [id, fold] of rests) fold.open = open.has(id);
  addEventListener("click", ({ target }) => {
    if (!target.matches("details.rest > summary")) return;
    const id = target.closest("tr").id;
    if (target.parentNode.open) open.delete(id);
    else open.add(id);
    remember({ folds: [...open].join(" ") });
  });
}

addEventListener("DOMContentLoaded", () => {
  keepFolds();
  document.querySelectorAll("table.data").forEach(makeSortable);
});

// For browsers whose style sheets cannot open what is folded.
addEventListener("beforeprint", () => {
  for (const rest of document.querySelectorAll("details.rest")) rest.open = true;
});
