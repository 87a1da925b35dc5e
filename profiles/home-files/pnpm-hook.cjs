// Written by runcage at each start, for pnpm 10 and earlier.
//
// pnpm refuses a node_modules whose record names another store than its own, and the user's store cannot be written from
// the cage. So pnpm is shown its own store when it reads the record, and the user's is put back when it ends.
const fs = require("node:fs");
const path = require("node:path");

// The record is YAML or JSON, by pnpm's version. YAML folds a long path onto the next line.
const STORE_ENTRY = /^(\s*"?storeDir"?: )("(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|>-(?:\n +.*)+|.*)/m;
const OWN_STORE = path.join(process.env.HOME, ".local/share/pnpm/store");
/** For each record that pnpm has asked for, the user's store, if it named one. */
const records = new Map();

const { readFile } = fs.promises;
fs.promises.readFile = async (file, ...rest) => {
  if (typeof file !== "string" || path.basename(file) !== ".modules.yaml") return readFile(file, ...rest);
  if (!records.has(file)) records.set(file, undefined);
  const text = await readFile(file, ...rest);
  const store = storeIn(text);
  // A store in the project is the same on both sides.
  const project = path.dirname(path.dirname(file));
  if (!store || isBeneath(store, OWN_STORE) || isBeneath(store, project)) return text;
  records.set(file, store);
  return withStore(text, path.join(OWN_STORE, path.basename(store)));
};

process.on("exit", () => {
  for (const [file, usersStore] of records) {
    const text = fs.existsSync(file) ? fs.readFileSync(file, "utf8") : "";
    const store = storeIn(text);
    if (!store || !isBeneath(store, OWN_STORE)) continue;
    fs.writeFileSync(file, withStore(text, usersStore ?? outside(store)));
  }
});

function outside(store) {
  return path.join(process.env.RUNCAGE_PNPM_STORE ?? OWN_STORE, path.basename(store));
}

function storeIn(text) {
  const value = STORE_ENTRY.exec(text)?.[2];
  if (value?.startsWith('"')) return JSON.parse(value);
  if (value?.startsWith("'")) return value.slice(1, -1).replaceAll("''", "'");
  return value?.replace(/^>-\s+/, "").replace(/\n +/g, " ");
}

function withStore(text, store) {
  return text.replace(STORE_ENTRY, (_, key) => key + JSON.stringify(store));
}

function isBeneath(inner, outer) {
  return inner.startsWith(`${outer}/`);
}
