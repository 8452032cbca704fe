// Choosing a condition, stepping through gaps and noticing new results. Every page can be read without a script.
// What the reader chooses is kept in the address, so that Back, a reload and a shared link all show the same.

const POLL_MILLISECONDS = 1500;
const EXPLORE_SECONDS = 10;

const root = document.documentElement;
root.classList.add("js");

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function recall(name) {
  return new URL(location).searchParams.get(name);
}

// Puts `values` in the address, and takes out those that are empty.
function remember(values) {
  const address = new URL(location);
  for (const [name, value] of Object.entries(values)) {
    if (value) address.searchParams.set(name, value);
    else address.searchParams.delete(name);
  }
  if (address.href !== location.href) history.replaceState(null, "", address);
}

// Lights a condition or an arm: its place in the source, its column or row, its pair and its panel.
function choose(scope, index) {
  const parts = scope.querySelectorAll(`[data-c~="${index}"]`);
  if (!parts.length) return;
  for (const lit of scope.querySelectorAll(".lit")) lit.classList.remove("lit");
  for (const part of parts) part.classList.add("lit");
  for (const link of scope.querySelectorAll(":is(th, tr)[data-c] a:has(code, .badge)")) {
    link.ariaCurrent = link.closest(".lit") !== null;
  }
  const pair = scope.querySelector(`th[data-c="${index}"]`)?.dataset.rows.split(" ");
  for (const row of scope.querySelectorAll(".truth tbody tr")) {
    row.classList.toggle("lit", pair.includes(row.dataset.row) || row.dataset.for === String(index));
    row.cells[Number(index) + 1].classList.add("lit");
  }
  const onward = scope.querySelector(".onward");
  if (!onward) return;
  onward.dataset.last ??= onward.href;
  const next = scope.querySelector(".panel.lit .next-gap");
  onward.href = next?.href ?? onward.dataset.last;
  onward.textContent = next ? "Next gap" : "All gaps";
}

function chooseFromAddress() {
  const [, id, index] = location.hash.match(/^#(\w\d+)c(\d+)$/) ?? [];
  for (const sheet of document.querySelectorAll(".sheet")) choose(sheet, id === sheet.id ? index : sheet.dataset.chosen);
}

// The tables under a source file's lines.
const folds = () => [...document.querySelectorAll(".code details")];
let foldsAtFirst;

function openFolds() {
  const open = folds().filter((fold) => fold.open);
  if (open.length === folds().length) return "all";
  return open.map((fold) => fold.parentNode.id.slice(1)).join("-") || "none";
}

function rememberFolds() {
  const open = openFolds();
  remember({ open: open === foldsAtFirst ? "" : open });
  document.querySelector("[data-action=tables]").textContent = open === "all" ? "Close all tables" : "Open all tables";
}

function showFolds(which) {
  const lines = new Set(which.split("-"));
  for (const fold of folds()) fold.open = which === "all" || lines.has(fold.parentNode.id.slice(1));
}

// The line of the address while it is in sight, and else a place just above the first line that is.
function currentLine() {
  const top = document.querySelector(".stops").getBoundingClientRect().bottom;
  const isInSight = (line) => line.getBoundingClientRect().bottom > top && line.getBoundingClientRect().top < innerHeight;
  const lines = [...document.querySelectorAll(".code > li")];
  const addressed = lines.find((line) => `#${line.id}` === location.hash);
  if (addressed && isInSight(addressed)) return Number(addressed.id.slice(1));
  return Number((lines.find(isInSight) ?? lines[0]).id.slice(1)) - 0.5;
}

// Goes to the next gap, or with -1 to the one before. After the last comes the first.
function step(direction) {
  const stops = [...document.querySelectorAll(".stops a")];
  if (direction < 0) stops.reverse();
  const from = currentLine();
  const stop = stops.find((link) => direction * (Number(link.dataset.line) - from) > 0) ?? stops[0];
  location.assign(stop.href);
}

async function copy(button) {
  const text = button.parentNode.querySelector("pre");
  try {
    await navigator.clipboard.writeText(text.textContent);
    button.textContent = "Copied";
  } catch {
    // The browser withholds the clipboard from a page that came over plain HTTP from another machine.
    getSelection().selectAllChildren(text);
    button.textContent = "Selected";
  }
}

// The server offers this only if it was started on a project. One search serves every panel of the page.
let exploration;

async function fetchExploration() {
  const verdict = decodeURIComponent(location.pathname.split("/")[2]);
  const body = JSON.stringify({ verdict, budget: EXPLORE_SECONDS });
  const reply = await fetch("/api/v1/explore", { method: "POST", headers: { "Content-Type": "application/json" }, body });
  const answer = await reply.json();
  if (!reply.ok) throw new Error(answer.error);
  return answer;
}

function inputsFor(panel, { found, not_found, tests }) {
  const isThis = (gap) =>
    (gap.kind === "condition" ? `d${gap.decision_id}c${gap.condition_index}` : `m${gap.match_id}c${gap.arm_index}`) ===
    `${panel.closest(".sheet").id}c${panel.dataset.c}`;
  const closer = found.find((entry) => entry.closes.some(isThis));
  const open = not_found.find((gap) => gap.kind === "verdict" || isThis(gap));
  if (!closer) return [open?.reason ?? "The project has no such gap now. Run the suite again."];
  const names = [...(found[closer.needs]?.tests ?? []), ...closer.tests];
  const code = tests.filter((test) => names.includes(test.name)).map((test) => test.code);
  const button = element("button", { type: "button" }, "Copy");
  button.dataset.action = "copy";
  return [element("div", { className: "stub" }, element("p", {}, "An input that closes it"), button, element("pre", {}, code.join("\n")))];
}

async function explore(button) {
  const place = button.parentNode;
  place.replaceChildren("Building and searching…");
  try {
    exploration ??= fetchExploration();
    place.replaceChildren(...inputsFor(place.closest(".panel"), await exploration));
  } catch (error) {
    exploration = undefined;
    place.replaceChildren(element("p", {}, error.message), button);
  }
}

function offerExploring() {
  for (const stubs of document.querySelectorAll(".panel > div.stubs:not(:has(.explored))")) {
    const button = element("button", { type: "button" }, "Find an input");
    button.dataset.action = "explore";
    stubs.append(element("div", { className: "explored" }, button));
  }
}

const ACTIONS = {
  explore,
  print: () => print(),
  copy,
  tables: () => showFolds(openFolds() === "all" ? "none" : "all"),
  later: () => step(1),
  earlier: () => step(-1),
};

function onClick(event) {
  const { target } = event;
  ACTIONS[target.dataset.action]?.(target);
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (target.matches(".skip-link")) {
    event.preventDefault();
    document.querySelector("main").focus();
  }
  const part = target.closest(".sheet a.mark, .sheet th[data-c] a, .sheet tr[data-c] th a");
  if (part) {
    event.preventDefault();
    choose(part.closest(".sheet"), part.href.match(/\d+$/)[0]);
    history.replaceState(null, "", part.href);
  }
  // Back then finds the line, whatever has become of the page's height.
  const line = target.closest("a[href]")?.closest(".code > li[id]");
  if (line) history.replaceState(null, "", `#${line.id}`);
}

// Under a source line, pointing at a condition or tabbing to it lights its pair, and a click opens its page.
function onPoint(event) {
  const heading = event.target.closest?.(".inline th[data-c]");
  if (heading) choose(heading.closest(".inline"), heading.dataset.c);
}

async function watchForResults() {
  try {
    const { revision, can_explore } = await (await fetch("/api/v1/revision")).json();
    if (revision !== root.dataset.revision) return location.reload();
    if (can_explore) offerExploring();
  } catch {
    // The server is away. What is shown stays until it is back.
  }
  setTimeout(watchForResults, POLL_MILLISECONDS);
}

function prepareSource() {
  foldsAtFirst = openFolds();
  showFolds(recall("open") ?? foldsAtFirst);
  rememberFolds();
  let pending;
  const onToggle = () => {
    clearTimeout(pending);
    pending = setTimeout(rememberFolds);
  };
  document.querySelector(".code").addEventListener("toggle", onToggle, true);
  for (const button of document.querySelectorAll("[data-action=later], [data-action=earlier]")) {
    button.disabled = !document.querySelector(".stops a");
  }
}

addEventListener("DOMContentLoaded", () => {
  for (const stub of document.querySelectorAll(".stub pre")) {
    const button = element("button", { type: "button", className: "scripted" }, "Copy");
    button.dataset.action = "copy";
    stub.before(button);
  }
  if (document.querySelector(".stops")) prepareSource();
  chooseFromAddress();
  addEventListener("hashchange", chooseFromAddress);
  addEventListener("click", onClick);
  addEventListener("mouseover", onPoint);
  addEventListener("focusin", onPoint);
  if (root.dataset.revision) setTimeout(watchForResults, POLL_MILLISECONDS);
});
