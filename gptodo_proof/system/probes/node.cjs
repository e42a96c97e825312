// Runs at the start of each Node process, and reports the code that it reads from the checkout.
// In a snapshot (`settings.root`) it also leads packages to the snapshot's workspaces.
"use strict";
const fs = require("fs");
const Module = require("module");
const { resolve, sep } = require("path");
const { fileURLToPath, pathToFileURL } = require("url");
const { isMainThread } = require("worker_threads");
const settings = require("./settings.json");

// Taken now, since tests replace them.
const { closeSync, existsSync, openSync, writeSync } = fs;
const CODE = /\.(?:[cm]?[jt]sx?|vue|svelte|coffee|node|wasm)$/;
const reported = new Set();

const isThirdParty = (path) => path.split(sep).some((part) => settings.third_party.includes(part));

// The snapshot's counterpart of `file`, if that is the project's own code.
function moved(file) {
  const checkout = settings.checkouts.find((folder) => file.startsWith(folder + sep));
  if (!checkout) return null;
  const rest = file.slice(checkout.length);
  const inVenv = settings.venvs.some(
    (venv) => venv.startsWith(checkout + sep) && file.startsWith(venv + sep),
  );
  return inVenv || isThirdParty(rest) ? null : settings.root + rest;
}

function report(file) {
  if (reported.has(file) || !moved(file) || !existsSync(file)) return;
  reported.add(file);
  const descriptor = openSync(settings.report, "a");
  writeSync(descriptor, `Node ${file}\0`);
  closeSync(descriptor);
}

// Node's own loaders read through these, and so do those of jest and vite.
function watchReads(holder, name, position = 0) {
  holder[name] = new Proxy(holder[name], {
    apply(read, self, given) {
      try {
        const named = given[position];
        const file = named instanceof URL ? fileURLToPath(named) : named;
        if (typeof file === "string" && CODE.test(file)) report(resolve(file));
      } catch (error) {
        // The read itself must go on as it would without us.
      }
      return Reflect.apply(read, self, given);
    },
  });
}

// A package still lives in the user's node_modules, and so finds the user's workspaces.
function redirected(file, importer) {
  const ours = isThirdParty(importer || "") && moved(file);
  return ours && existsSync(ours) ? ours : file;
}

function redirectedUrl(resolved, context) {
  if (!resolved.url.startsWith("file:")) return resolved;
  const file = fileURLToPath(resolved.url);
  const used = redirected(file, context.parentURL);
  return used === file ? resolved : { ...resolved, url: pathToFileURL(used).href };
}

function redirectImports() {
  const resolveFilename = Module._resolveFilename;
  Module._resolveFilename = function (request, parent, ...others) {
    const file = resolveFilename.call(this, request, parent, ...others);
    return redirected(file, parent && parent.filename);
  };
  // ES modules are resolved elsewhere, which older versions of Node reach only by a slow thread.
  if (Module.registerHooks) {
    Module.registerHooks({
      resolve: (specifier, context, next) => redirectedUrl(next(specifier, context), context),
    });
  } else if (settings.may_use_thread && Module.register && isMainThread) {
    Module.register(pathToFileURL(__filename));
  }
}

exports.resolve = async (specifier, context, next) =>
  redirectedUrl(await next(specifier, context), context);

for (const name of ["openSync", "readFile", "readFileSync"]) watchReads(fs, name);
watchReads(fs.promises, "readFile");
watchReads(process, "dlopen", 1);
if (settings.has_workspaces) redirectImports();
