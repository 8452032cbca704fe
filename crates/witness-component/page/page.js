// Passes two files to the verifier, and shows its answer. All that comes from the evidence is set as text.

const VERIFY = "pulseengine:witness/reporter@1.1.0#verify";
const MAX_BYTES = { evidence: 2 ** 30, key: 2 ** 16 };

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

async function read(id) {
  const [file] = byId(id).files;
  if (file.size > MAX_BYTES[id]) throw new Error(`${file.name} is larger than the limit of ${MAX_BYTES[id]} bytes`);
  return new Uint8Array(await file.arrayBuffer());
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

function figures({ name, tests, tests_failed, gate_met, metrics }, scope) {
  const gate = { true: "met", false: "NOT MET", null: "none" }[gate_met];
  const { not_measured } = scope.find(({ verdict }) => verdict === name);
  const shown = ["statement", "line", "branch", "condition", "mcdc"].map((metric) =>
    not_measured.includes(metric) ? "not measured" : figure(metrics[metric]),
  );
  return row([name, `${tests_failed} of ${tests}`, gate, ...shown]);
}

function check({ status, name, detail }) {
  const made = row([status.replace("-", " "), name, detail]);
  made.firstChild.className = status;
  return made;
}

function show({ ok, passed, heading, checks, notes, recomputed, scope }, text) {
  const items = (lines) => lines.map((line) => element("li", line));
  say(text.split("\n", 1)[0], passed ? "passed" : ok ? "not-made" : "failed");
  byId("subject").textContent = `${byId("evidence").files[0].name}, against the key ${byId("key").files[0].name}`;
  byId("heading").replaceChildren(...heading.map(([label, fact]) => row([label, fact.replaceAll("`", "")])));
  byId("about").hidden = heading.length === 0;
  byId("checks").replaceChildren(...checks.map(check));
  byId("notes").replaceChildren(...items(notes));
  byId("figures").replaceChildren(...(recomputed?.verdicts ?? []).map((totals) => figures(totals, scope)));
  byId("scope").replaceChildren(
    ...scope.map(({ verdict, summary }) => element("li", verdict, element("ul", ...items(summary)))),
  );
  byId("text").textContent = text;
  byId("recomputed").hidden = !recomputed;
  byId("result").hidden = false;
}

let latest = 0;

async function update() {
  const own = ++latest;
  byId("result").hidden = true;
  const missing = ["evidence", "key"].filter((id) => byId(id).files.length === 0);
  if (missing.length > 0) return say(`Choose the ${missing.join(" and the ")}.`);
  say("Checking…");
  try {
    const answer = await verify(await read("evidence"), await read("key"));
    if (own === latest) show(...answer);
  } catch (error) {
    const hint = error instanceof WebAssembly.RuntimeError ? ". It may have run out of memory; use the command." : "";
    if (own === latest) say(`NOT CHECKED: ${error.message}${hint}`, "failed");
  }
}

// A file that is dropped beside the two boxes is told by its size: a key is far smaller than any evidence.
function drop(event) {
  event.preventDefault();
  const files = [...event.dataTransfer.files];
  const aimedAt = files.length === 1 && event.target.closest?.("label")?.control;
  for (const file of files) {
    const only = new DataTransfer();
    only.items.add(file);
    (aimedAt || byId(file.size < 512 ? "key" : "evidence")).files = only.files;
  }
  update();
}

addEventListener("change", update);
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", drop);
update();
