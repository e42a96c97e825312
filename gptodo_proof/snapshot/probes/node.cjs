// Runs at the start of each Node process in a snapshot, and reports modules from the checkout.
"use strict";
const { appendFileSync, existsSync } = require("fs");
const Module = require("module");
const { sep } = require("path");
const { fileURLToPath, pathToFileURL } = require("url");
const { isMainThread } = require("worker_threads");
const settings = require("./settings.json");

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

function checked(file, importer) {
  const ours = moved(file);
  if (!ours) return file;
  // A package still lives in the user's node_modules, and so finds the user's workspaces.
  if (isThirdParty(importer || "") && existsSync(ours)) return ours;
  appendFileSync(settings.report, `Node ${file}\0`);
  return file;
}

function checkedUrl(resolved, context) {
  if (!resolved.url.startsWith("file:")) return resolved;
  const file = fileURLToPath(resolved.url);
  const used = checked(file, context.parentURL);
  return used === file ? resolved : { ...resolved, url: pathToFileURL(used).href };
}

const resolveFilename = Module._resolveFilename;
Module._resolveFilename = function (request, parent, ...others) {
  return checked(resolveFilename.call(this, request, parent, ...others), parent && parent.filename);
};

// ES modules are resolved elsewhere, which older versions of Node let us watch only from a thread.
exports.resolve = async (specifier, context, next) =>
  checkedUrl(await next(specifier, context), context);
if (Module.registerHooks) {
  Module.registerHooks({
    resolve: (specifier, context, next) => checkedUrl(next(specifier, context), context),
  });
} else if (Module.register && isMainThread) {
  Module.register(pathToFileURL(__filename));
}
