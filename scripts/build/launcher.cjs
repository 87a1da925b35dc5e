#!/usr/bin/env node
// Starts the bundled command with V8's compiled code for it, which saves a third of a short run's time.
// The first `run` under a version of Node leaves that code here, if it may write here. No cage can.
const fs = require("node:fs");
const { Script } = require("node:vm");

const bundle = `${__dirname}/bundle.js`;
const cache = `${__dirname}/BUNDLE_DIGEST-${process.arch}-${process.versions.v8}.cache`;
const cachedData = fs.existsSync(cache) ? fs.readFileSync(cache) : undefined;
const script = new Script(fs.readFileSync(bundle, "latin1"), { filename: bundle, cachedData });

if (!cachedData && process.argv[2] === "run") process.once("exit", keepCompiledCode);
script.runInThisContext()(require, __dirname);

function keepCompiledCode(status) {
  if (status !== 0) return;
  const draft = `${cache}.${process.pid}`;
  try {
    fs.accessSync(__dirname, fs.constants.W_OK);
    fs.writeFileSync(draft, script.createCachedData(), { flag: "wx", mode: 0o644, flush: true });
    fs.chmodSync(draft, 0o644);
    fs.renameSync(draft, cache);
  } catch {
    // Without the cache, a start is only slower.
  }
}
