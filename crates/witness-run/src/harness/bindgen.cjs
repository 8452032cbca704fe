// Loaded into Node before wasm-bindgen's test runner. Each time that reports a test, this saves and clears the probes.
const { appendFileSync } = require("node:fs");

const BRVAL = "__witness_brval_";
let probed = {};

WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
  construct(Instance, args) {
    const instance = new Instance(...args);
    if (instance.exports.__witness_trace_reset) probed = instance.exports;
    return instance;
  },
});

function save(line) {
  appendFileSync(process.env.WITNESS_OUTPUT, `${JSON.stringify(line)}\n`);
}

const log = console.log;
console.log = (...args) => {
  const text = typeof args[0] === "string" ? args[0] : "";
  const test = /^test (\S+) \.\.\. (ok|FAIL|ignored)/.exec(text);
  const end = /^\s*test result: .* (\d+) filtered out/.exec(text);
  if (test) {
    const words = [];
    for (let index = 0; probed[BRVAL + index]; index++) words.push(probed[BRVAL + index].value >>> 0);
    if (test[2] !== "ignored") probed.__witness_trace_reset?.();
    save({ name: test[1], result: test[2], words });
  } else if (end) {
    save({ filtered: Number(end[1]) });
  }
  log(...args);
};
