// A witness harness for Node. Each argument is one test: `name` or `name:v1,v2`, with `n` after an i64.
//
//   witness run probed.wasm --harness "node run.mjs is_leap:2000 is_leap:2001"

import { readFileSync, writeFileSync } from "node:fs";
import { WASI } from "node:wasi";

const module = new WebAssembly.Module(readFileSync(process.env.WITNESS_MODULE));
const wasi = new WASI({ version: "preview1" });
// Your own imports go here.
const instance = new WebAssembly.Instance(module, { ...wasi.getImportObject() });
const { exports } = instance;
if (exports.memory && !exports._start) wasi.initialize(instance);

// Finds the globals whose names start with `prefix`, and returns a function that reads them.
function globals(prefix) {
  const names = Object.keys(exports).filter((name) => name.startsWith(prefix));
  return () => Object.fromEntries(names.map((name) => [name.slice(prefix.length), Number(exports[name].value)]));
}
const [counters, brvals, brcnts] = ["counter", "brval", "brcnt"].map((kind) => globals(`__witness_${kind}_`));

// Runs one test, and gives what it reached.
function row(name, test) {
  exports.__witness_trace_reset();
  exports.__witness_row_reset();
  let failure;
  try {
    test();
  } catch (error) {
    failure = String(error);
  }
  // A module instrumented with --single-memory has no trace memory, and records in the brvals.
  const trace = exports.__witness_trace && Buffer.from(exports.__witness_trace.buffer).toString("base64");
  return { name, failure, brvals: brvals(), brcnts: brcnts(), trace_b64: trace };
}

const rows = process.argv.slice(2).map((spec) => {
  const [name, text] = spec.split(":");
  if (typeof exports[name] !== "function") throw new Error(`there is no exported function ${name}`);
  const values = text ? text.split(",").map((word) => (word.endsWith("n") ? BigInt(word.slice(0, -1)) : Number(word))) : [];
  return row(spec, () => exports[name](...values));
});

writeFileSync(process.env.WITNESS_OUTPUT, JSON.stringify({ schema: "witness-harness-v2", counters: counters(), rows }));
