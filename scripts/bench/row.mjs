// Runs one row for main.mjs, and leaves its lines in DIRECTORY/ROW.json.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makeWorld } from "./world.mjs";

const { row, directory, factor, rivals, isolated } = JSON.parse(process.argv[2]);
const { measure } = await import(`./rows/${row}.mjs`);
const scratch = mkdtempSync(join(directory, `${row}-`));
try {
  const lines = await measure({
    world: (name = "home") => makeWorld(join(scratch, name)),
    rounds: (usual) => Math.ceil(usual * factor),
    rivals: { directory: rivals, isolated },
  });
  writeFileSync(join(directory, `${row}.json`), JSON.stringify(lines));
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
