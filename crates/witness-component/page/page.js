// Passes two files to the verifier, and shows its answer. All that comes from the evidence is set as text.

const VERIFY = "pulseengine:witness/reporter@1.1.0#verify";
const MAX_EVIDENCE_BYTES = 2 ** 30;
// The start of a longer file is enough for the verifier to say what it is.
const MAX_KEY_BYTES = 2 ** 16;
const WATCH_MILLISECONDS = 1000;

const TITLE = document.title;

const byId = (id) => document.getElementById(id);

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

const row = (cells) => element("tr", ...cells.map((cell) => element("td", cell)));

function say(text, className = "") {
  Object.assign(byId("status"), { textContent: text, className });
}

async function compile() {
  const packed = Uint8Array.from(atob(byId("module").textContent), (letter) => letter.charCodeAt(0));
  const unpacked = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  return WebAssembly.compile(await new Response(unpacked).arrayBuffer());
}

async function read(file, most = file.size) {
  try {
    return new Uint8Array(await file.slice(0, most).arrayBuffer());
  } catch {
    throw new Error(`${file.name} cannot be read: it is a folder, or it has changed since it was chosen. Choose the file`);
  }
}

let compiled;

// Each call has an instance of its own, so that nothing is left from the last one.
async function verify(...files) {
  compiled ??= compile();
  const { exports } = await WebAssembly.instantiate(await compiled);
  const lists = files.flatMap((bytes) => {
    const start = exports.cabi_realloc(0, 0, 1, bytes.length) >>> 0;
    new Uint8Array(exports.memory.buffer).set(bytes, start);
    return [start, bytes.length];
  });
  const answer = exports[VERIFY](...lists) >>> 0;
  const words = new Uint32Array(exports.memory.buffer, answer, 5);
  const string = (at) => new TextDecoder().decode(new Uint8Array(exports.memory.buffer, words[at], words[at + 1]));
  if (words[0] !== 0) throw new Error(string(1));
  return [JSON.parse(string(1)), string(3)];
}

function figure({ covered, total, justified }) {
  if (total === 0) return "none";
  // Rounded down, so that 100% means all.
  const percent = (Math.floor((covered * 1000) / total) / 10).toFixed(1);
  return `${percent}% (${covered}/${total}${justified ? `, ${justified} justified` : ""})`;
}

// `isArchive` is false for an envelope, which holds no gate.
function figures({ name, tests, tests_failed, gate_met, metrics }, scope, isArchive) {
  const gate = isArchive ? { true: "met", false: "NOT MET", null: "none" }[gate_met] : "not in an envelope";
  const { not_measured } = scope.find(({ verdict }) => verdict === name);
  const shown = ["statement", "line", "branch", "condition", "mcdc"].map((metric) =>
    not_measured.includes(metric) ? "not measured" : figure(metrics[metric]),
  );
  return row([name, `${tests_failed} of ${tests}`, gate, ...shown]);
}

function requirements({ met, figure: verified }) {
  const made = row(["All requirements", "", met ? "met" : "NOT MET", `${figure(verified)} verified`]);
  made.lastChild.colSpan = 5;
  return made;
}

function check({ status, name, detail }) {
  const made = row([status.replace("-", " "), name, detail]);
  made.firstChild.className = status;
  return made;
}

function show([evidence, key], { ok, passed, sha256, release, heading, gates, checks, notes, recomputed, scope }, text) {
  const items = (lines) => lines.map((line) => element("li", line));
  const isArchive = typeof release?.measured_at === "string";
  const isBeyondDoubt = passed && isArchive && !release.faulty;
  say(text.split("\n", 1)[0], isBeyondDoubt ? "passed" : ok ? "not-made" : "failed");
  document.title = `${evidence.name} · ${TITLE}`;
  const facts = [
    ["Evidence", `${evidence.name}, sha256:${sha256}`],
    ["Key", key.name],
    ["Made by", release && `witness ${release.witness_version}`],
    ["Measured at", release?.measured_at],
    ...heading.map(([label, fact]) => [label, fact.replaceAll("`", "")]),
  ];
  byId("heading").replaceChildren(...facts.filter(([, fact]) => fact).map(row));
  byId("problems").hidden = !release?.faulty;
  byId("problems").querySelector("ul").replaceChildren(...items(release?.known_problems ?? []));
  byId("checks").replaceChildren(...checks.map(check));
  byId("notes").replaceChildren(...items(notes));
  byId("figures").replaceChildren(
    ...(recomputed?.verdicts ?? []).map((totals) => figures(totals, scope, isArchive)),
    ...gates.filter(({ verdict }) => verdict === null).map(requirements),
  );
  byId("scope").replaceChildren(
    ...scope.map(({ verdict, summary }) => element("li", verdict, element("ul", ...items(summary)))),
  );
  byId("text").textContent = text;
  byId("recomputed").hidden = !recomputed;
  byId("result").hidden = false;
}

let latest = 0;
// The files that the result is about, while it is shown.
let checked = [];

// Takes the result away. A check that is under way then shows nothing.
function withdraw(text, className) {
  checked = [];
  byId("result").hidden = true;
  document.title = TITLE;
  say(text, className);
  return ++latest;
}

async function update() {
  const missing = ["evidence", "key"].filter((id) => byId(id).files.length === 0);
  if (missing.length > 0) return withdraw(`Choose the ${missing.join(" and the ")}.`);
  const own = withdraw("Checking…");
  const [evidence, key] = ["evidence", "key"].map((id) => byId(id).files[0]);
  try {
    if (evidence.size > MAX_EVIDENCE_BYTES) throw new Error(`${evidence.name} is larger than the limit of ${MAX_EVIDENCE_BYTES} bytes`);
    const answer = await verify(await read(evidence), await read(key, MAX_KEY_BYTES));
    if (own !== latest) return;
    show([evidence, key], ...answer);
    checked = [evidence, key];
  } catch (error) {
    const hint = error instanceof WebAssembly.RuntimeError ? ". It may have run out of memory; use the command." : "";
    if (own === latest) say(`NOT CHECKED: ${error.message}${hint}`, "failed");
  }
}

// A browser refuses to read a file that has changed since it was chosen.
async function watch() {
  const own = latest;
  for (const file of checked) {
    const isSame = await read(file, 1).catch(() => false);
    if (!isSame && own === latest) withdraw(`NOT CHECKED: ${file.name} has changed on disk. Choose it again.`, "failed");
  }
}

// A file that is dropped beside the two boxes is told by its size: a key is far smaller than any evidence.
function drop(event) {
  event.preventDefault();
  const files = [...event.dataTransfer.files];
  const folder = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry?.()).find((entry) => entry?.isDirectory);
  const aimedAt = files.length === 1 && event.target.closest?.("label")?.control;
  const boxes = files.map((file) => aimedAt || byId(file.size < 512 ? "key" : "evidence"));
  if (folder) {
    return withdraw(`NOT CHECKED: ${folder.name} is a folder. Drop its .tar.gz archive, or give the folder to witness verify.`, "failed");
  }
  const crowded = boxes.find((box, index) => boxes.indexOf(box) < index);
  if (crowded) {
    const names = files.filter((_, index) => boxes[index] === crowded).map((file) => file.name);
    return withdraw(`NOT CHECKED: ${names.join(" and ")} were dropped together. Drop one archive and one key at a time.`, "failed");
  }
  files.forEach((file, index) => {
    const only = new DataTransfer();
    only.items.add(file);
    boxes[index].files = only.files;
  });
  update();
}

// Choosing the same path again is no change to a browser, though the file may be another by now.
function forget({ target }) {
  if (target.type !== "file") return;
  target.value = "";
  update();
}

// After Back, a browser puts the files back only once the page has loaded.
addEventListener("pageshow", () => setTimeout(update));
addEventListener("click", forget);
addEventListener("change", update);
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", drop);
setInterval(watch, WATCH_MILLISECONDS);
update();
