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
  // With its key in the address, the server finds this gap again when the numbers have changed.
  if (root.dataset.revision && scope.matches(".sheet")) remember({ gap: scope.querySelector(".panel.lit")?.dataset.gap });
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

// Goes to the next gap, or with -1 to the one before. The button keeps the focus, so that Enter goes on.
function step(direction, button) {
  const stops = [...document.querySelectorAll(".stops a")];
  if (direction < 0) stops.reverse();
  const from = currentLine();
  const stop = stops.find((link) => direction * (Number(link.dataset.line) - from) > 0);
  document.querySelector(".stops [role=status]").textContent = stop ? "" : `No gap comes ${direction > 0 ? "after" : "before"} this.`;
  if (!stop) return;
  const address = new URL(stop.href);
  if (address.pathname === location.pathname) address.search = location.search;
  else sessionStorage.setItem("stepping", button.dataset.action);
  location.assign(address);
  button.focus({ preventScroll: true });
}

// A step that led to another page goes on there.
function resumeStepping() {
  const action = sessionStorage.getItem("stepping");
  sessionStorage.removeItem("stepping");
  const focus = () => document.querySelector(`[data-action=${action}]`).focus({ preventScroll: true });
  if (action) addEventListener("load", () => setTimeout(focus));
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

// The server offers this only if it was started on a project.
async function fetchExploration(gap) {
  const verdict = decodeURIComponent(location.pathname.split("/")[2]);
  const body = JSON.stringify({ verdict, gap, budget: EXPLORE_SECONDS });
  let reply;
  try {
    reply = await fetch("/api/v1/explore", { method: "POST", headers: { "Content-Type": "application/json" }, body });
  } catch {
    throw new Error("The server does not answer. Start `witness viz --config` again on the same port, and then try once more.");
  }
  const answer = await reply.json();
  if (!reply.ok) throw new Error(answer.error);
  return answer;
}

function copyable(place, text) {
  const button = element("button", { type: "button" }, "Copy");
  button.dataset.action = "copy";
  return element("div", { className: "stub" }, element("p", {}, place), button, element("pre", {}, text));
}

// A switch can lack several targets, of which only some are found.
function inputsFor({ not_found, findings, tests }) {
  const shown = tests.length ? [copyable("An input that closes it", tests.map((test) => test.code).join("\n"))] : [];
  for (const reason of new Set(not_found.map((gap) => gap.reason))) shown.push(element("p", {}, reason));
  for (const { invoke, args, detail } of not_found.length ? findings : []) {
    shown.push(element("p", {}, element("code", {}, args?.join(" ") ?? invoke.join("; ")), `: ${detail}`));
  }
  return shown;
}

async function explore(button) {
  const place = button.parentNode;
  place.replaceChildren("Building and searching…");
  try {
    place.replaceChildren(...inputsFor(await fetchExploration(place.closest(".panel").dataset.gap)));
  } catch (error) {
    place.replaceChildren(element("pre", {}, error.message), button);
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
  later: (button) => step(1, button),
  earlier: (button) => step(-1, button),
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
    history.replaceState(null, "", part.href);
    choose(part.closest(".sheet"), part.href.match(/\d+$/)[0]);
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
  resumeStepping();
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
