// Loaded into every Node process of a run. In jest, vitest and mocha it notes the arguments and
// the exit code, and has each test reported in a file beside it. Under `node --test` it prints
// the name of each test file, which the reporters leave out. Elsewhere it does nothing.
"use strict";
const fs = require("fs");
const path = require("path");

const itemise = fs.existsSync(path.join(__dirname, "itemise"));
const given = (pattern) => process.argv.slice(2).some((argument) => pattern.test(argument));

// Stays in place of the report if the run dies before it can write one.
const begin = (report) => fs.writeFileSync(report, '{"testResults": [], "wasInterrupted": true}');

function addArguments(...extra) {
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...extra);
}

function dropBail() {
  const at = process.argv.findIndex((argument) => /^(-b|--bail(=.*)?)$/.test(argument));
  if (at >= 0) process.argv.splice(at, /^\d+$/.test(process.argv[at + 1]) ? 2 : 1);
}

function jest(report) {
  // --json would take the table out of a coverage run.
  if (given(/^--(json|outputFile)/) || (!itemise && given(/^--(coverage|collectCoverage)/))) return;
  begin(report);
  addArguments("--json", `--outputFile=${report}`, ...(itemise ? ["--bail=0"] : []));
}

function vitest(report) {
  if (given(/^(--outputFile|(--reporter=)?json$|list$|bench$)/)) return;
  if (!given(/^--reporter/)) {
    // A reporter on the command line displaces the configured ones.
    const configs = fs.readdirSync(".").filter((name) => /^vite(st)?\.config\./.test(name));
    if (!itemise && configs.some((name) => fs.readFileSync(name).includes("reporters"))) return;
    addArguments("--reporter=default");
  }
  begin(report);
  addArguments("--reporter=json", `--outputFile.json=${report}`, ...(itemise ? ["--bail=0"] : []));
}

function mocha(report) {
  const Runner = require(path.join(fs.realpathSync(process.argv[1]), "../../lib/runner"));
  const { emit } = Runner.prototype;
  const statuses = { pass: "passed", fail: "failed", pending: "pending" };
  const testResults = [];
  let outermost;
  Runner.prototype.emit = function (event, test, error) {
    if (event === "start" && !outermost) outermost = this;
    if (this === outermost) {
      if (event === "start") begin(report);
      if (event === "suite" && itemise && test.bail) test.bail(false);
      if (statuses[event]) testResults.push(mochaResult(test, statuses[event], error));
      if (event === "end") fs.writeFileSync(report, JSON.stringify({ testResults }));
    }
    return emit.apply(this, arguments);
  };
}

function mochaResult(test, status, error) {
  const titles = test.titlePath ? test.titlePath() : [test.title];
  const result = {
    ancestorTitles: titles.slice(0, -1),
    title: test.title,
    status,
    failureMessages: error ? [`${error.name}: ${error.message}`] : [],
  };
  return { name: test.file || "", assertionResults: [result] };
}

function watch(runner, prepare) {
  const name = path.join(__dirname, `node-${Date.now()}-${process.pid}`);
  const run = { runner, arguments: process.argv.slice(2), cwd: process.cwd() };
  const save = (exit) => fs.writeFileSync(`${name}.run`, JSON.stringify({ ...run, exit }));
  save(null);
  process.on("exit", (code) => save(process.exitCode === undefined ? code : process.exitCode));
  if (itemise) dropBail();
  prepare(`${name}.report`);
}

try {
  const script = process.argv[1] || "";
  const [, runner] = /node_modules\/.*\/_?(jest|vitest|mocha)(\.[cm]?js)?$/.exec(script) || [];
  const outermost = process.env.GPTODO_PROOF_INSIDE !== __dirname;
  const isTestFile = process.env.NODE_TEST_CONTEXT || /\.test\.[cm]?[jt]s$/.test(script);
  if ((runner || isTestFile) && outermost && require("worker_threads").isMainThread) {
    process.env.GPTODO_PROOF_INSIDE = __dirname; // what its tests start is no result
    if (runner) watch(runner, { jest, vitest, mocha }[runner]);
    else fs.writeSync(1, `test file: ${script}\n`);
  }
} catch (error) {
  // An unfamiliar version must still run; its printed output is read instead.
}
