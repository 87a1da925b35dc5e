import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { setUpHome } from "./codex.js";
import { SYSTEM_PATH, scratch, writeFiles } from "./home.js";

/** Prints its arguments as JSON, with the text of each that names a file. */
const FAKE_AGENT = `#!/usr/bin/python3
import json, os, sys
print(json.dumps([open(arg).read() if os.path.isfile(arg) else arg for arg in sys.argv[1:]]))
`;

/** A cage for `agent` in a home with `files`. `start(...args)` runs a fake of it, and gives what that was started with. */
export async function setUpAgent(agent, files = {}, config = {}, env = {}) {
  const bin = scratch();
  writeFiles(bin, { [agent]: FAKE_AGENT });
  const options = { files, env: { PATH: `${bin}:${SYSTEM_PATH}`, ...env } };
  const made = await setUpHome({ agent, undo: false, ...config }, options);
  const start = async (...given) => {
    const { stdout, warnings } = await made.cage.run([agent, ...given]);
    const args = JSON.parse(stdout);
    const valuesOf = (option) => args.filter((_, at) => args[at - 1] === option);
    return { args, valuesOf, warnings: warnings.filter(({ code }) => code.startsWith("AGENT_")) };
  };
  const link = (path, target) => {
    mkdirSync(dirname(join(made.home, path)), { recursive: true });
    symlinkSync(join(made.home, target), join(made.home, path));
  };
  return { ...made, start, link };
}
