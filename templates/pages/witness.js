// Sorting, filtering, choosing a condition and noticing new results. Every page can be read without it.

const ROWS_AT_ONCE = 100;
const ROWS_WITHOUT_FILTER = 5;
const POLL_MILLISECONDS = 1500;

const root = document.documentElement;
root.classList.add("js");

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Lights a condition's column and rows in a truth table, and its text and panel around it.
function choose(scope, index) {
  const heading = scope.querySelector(`th[data-c="${index}"]`);
  if (!heading) return;
  const pair = heading.dataset.rows.split(" ");
  for (const lit of scope.querySelectorAll(".lit")) lit.classList.remove("lit");
  for (const part of scope.querySelectorAll(`[data-c="${index}"]`)) part.classList.add("lit");
  for (const link of scope.querySelectorAll("th[data-c] a")) link.ariaCurrent = link.parentNode === heading;
  for (const row of scope.querySelectorAll(".truth tbody tr")) {
    row.classList.toggle("lit", pair.includes(row.dataset.row) || row.dataset.for === String(index));
    row.cells[Number(index) + 1].classList.add("lit");
  }
}

function chooseFromAddress() {
  for (const sheet of document.querySelectorAll(".sheet")) {
    const [, id, index] = location.hash.match(/^#(d\d+)c(\d+)$/) ?? [];
    choose(sheet, id === sheet.id ? index : sheet.dataset.chosen);
  }
}

function onClick(event) {
  const condition = event.target.closest(".sheet a.mark, .sheet th[data-c] a");
  if (condition && !event.ctrlKey && !event.metaKey && !event.shiftKey) {
    event.preventDefault();
    choose(condition.closest(".sheet"), condition.closest("[data-c]").dataset.c);
    history.replaceState(null, "", condition.href);
  }
  const action = event.target.dataset.action;
  if (action === "print") print();
  if (action === "copy") copy(event.target);
  if (action === "tables") {
    const open = event.target.toggleAttribute("data-open");
    for (const details of document.querySelectorAll(".code details")) details.open = open;
    event.target.textContent = open ? "Close all tables" : "Open all tables";
  }
}

// Under a source line, pointing at a condition or tabbing to it lights its pair, and a click opens its page.
function onPoint(event) {
  const heading = event.target.closest?.(".inline th[data-c]");
  if (heading) choose(heading.closest(".inline"), heading.dataset.c);
}

async function copy(button) {
  const stub = button.nextElementSibling;
  try {
    await navigator.clipboard.writeText(stub.textContent);
    button.textContent = "Copied";
  } catch {
    // The browser withholds the clipboard from a page that came over plain HTTP from another machine.
    getSelection().selectAllChildren(stub);
    button.textContent = "Selected";
  }
}

function entryOfRow(row) {
  const keys = [...row.cells].map(({ dataset, textContent }) => (dataset.key ? Number(dataset.key) : textContent));
  return { keys, state: row.dataset.state, row: () => row };
}

// A long list of decisions comes as data. A row is made from `model` only when it is shown.
function entryOfData([id, href, place, name, text, state, status, counts], model) {
  const row = () => {
    const made = model.cloneNode(true);
    const [idCell, placeCell, textCell, statusCell, splitCell] = made.cells;
    const [proved, gap, dead] = counts;
    made.dataset.state = state;
    idCell.textContent = id;
    placeCell.replaceChildren(element("a", { href }, place), element("small", {}, name));
    textCell.firstChild.textContent = text;
    statusCell.replaceChildren(element("span", { className: `badge ${state}` }, status));
    for (const [index, part] of splitCell.querySelectorAll("i").entries()) part.style.flex = counts[index];
    splitCell.querySelector("small").textContent = `${proved} proved, ${gap} gap, ${dead} dead`;
    return made;
  };
  return { keys: [id, place + name, text, status, counts[1] + counts[2]], state, row };
}

function textOf(entry) {
  entry.text ??= entry.keys.join(" ").toLowerCase();
  return entry.text;
}

function makeSortable(table) {
  const body = table.tBodies[0];
  const data = table.parentNode.parentNode.querySelector("#more-decisions");
  const isLong = data !== null && data.previousElementSibling === table.parentNode;
  const model = body.rows[0];
  const more = isLong ? JSON.parse(data.textContent).map((decision) => entryOfData(decision, model)) : [];
  const entries = [...body.rows].map(entryOfRow).concat(more);
  if (entries.length < 2) return;

  const name = table.ariaLabel.toLowerCase();
  const search = element("input", { type: "search", placeholder: `Filter ${name}`, ariaLabel: `Filter ${name}` });
  const states = table.dataset.states?.split(" ") ?? [];
  const options = states.map((state) => new Option(state.replace("-", " "), state));
  const select = element("select", { ariaLabel: `State of ${name}`, hidden: !states.length }, new Option("all", ""), ...options);
  const tally = element("output");
  const showMore = element("button", { type: "button", className: "more" }, "Show more");
  const hidden = entries.length <= ROWS_WITHOUT_FILTER;
  table.parentNode.before(element("div", { className: "controls", hidden }, search, select, tally));
  table.parentNode.after(showMore);

  let limit = isLong ? ROWS_AT_ONCE : Infinity;
  const update = (redraw = true) => {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const hasWords = (entry) => words.every((word) => textOf(entry).includes(word));
    const found = entries.filter((entry) => (!select.value || entry.state === select.value) && hasWords(entry));
    const shown = found.slice(0, limit);
    if (redraw) body.replaceChildren(...shown.map((entry) => entry.row()));
    const [some, matching, all] = [shown, found, entries].map((list) => list.length.toLocaleString("en"));
    const filtered = found.length < entries.length ? `, filtered from ${all}` : "";
    tally.value = `${some} of ${matching}${filtered}`;
    tally.classList.toggle("partial", shown.length < entries.length);
    showMore.hidden = shown.length === found.length;
  };
  search.oninput = select.onchange = () => update();
  showMore.onclick = () => {
    limit *= 2;
    update();
  };
  // A link to a row must find it, whatever the filter was.
  addEventListener("hashchange", () => {
    const id = location.hash.slice(1);
    if (isLong || document.getElementById(id) || !entries.some((entry) => entry.row().id === id)) return;
    search.value = select.value = "";
    update();
    location.replace(location.hash);
  });

  const headings = [...table.tHead.rows[0].cells];
  const natural = new Intl.Collator("en", { numeric: true }).compare;
  const compare = (a, b) => (typeof a === "number" && typeof b === "number" ? a - b : natural(a, b));
  headings.forEach((heading, column) => {
    const onclick = () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      entries.sort((a, b) => sign * compare(a.keys[column], b.keys[column]));
      update();
    };
    heading.replaceChildren(element("button", { type: "button", title: "Sort", onclick }, heading.textContent.trim()));
  });
  update(false);
}

async function watchForResults() {
  try {
    const { revision } = await (await fetch("/api/v1/revision")).json();
    if (revision !== root.dataset.revision) return location.reload();
  } catch {
    // The server is away. What is shown stays until it is back.
  }
  setTimeout(watchForResults, POLL_MILLISECONDS);
}

addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll("table.data").forEach(makeSortable);
  for (const stub of document.querySelectorAll(".stub")) {
    const button = element("button", { type: "button", className: "copy scripted" }, "Copy");
    button.dataset.action = "copy";
    stub.before(button);
  }
  chooseFromAddress();
  addEventListener("hashchange", chooseFromAddress);
  addEventListener("click", onClick);
  addEventListener("mouseover", onPoint);
  addEventListener("focusin", onPoint);
  if (root.dataset.revision) setTimeout(watchForResults, POLL_MILLISECONDS);
});
