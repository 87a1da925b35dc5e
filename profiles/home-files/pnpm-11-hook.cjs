// Loaded into each Node process of a run whose project uses pnpm 11, as a pnpmfile would show in the lockfile.
//
// pnpm refuses a node_modules whose record names another store than its own. So it is shown the run's store when it
// parses the record, and the user's is put back when it writes one.
const path = require("node:path");

if (/^pnp?[mx]?(\.[cm]?js)?$/.test(path.basename(process.argv[1] ?? ""))) {
  const { parse, stringify } = JSON;
  const { PNPM_CONFIG_STORE_DIR, RUNCAGE_PNPM_STORE } = process.env;
  JSON.parse = (...args) => withStore(parse(...args), PNPM_CONFIG_STORE_DIR);
  JSON.stringify = (value, ...rest) => stringify(withStore(value, RUNCAGE_PNPM_STORE), ...rest);
}

function withStore(value, store) {
  const isRecord = value?.layoutVersion && typeof value.storeDir === "string";
  return isRecord && store ? { ...value, storeDir: path.join(store, path.basename(value.storeDir)) } : value;
}
