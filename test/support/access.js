import { existsSync, linkSync, mkdirSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expect } from "vitest";
import { SECRET, writeFiles } from "./home.js";

// Opening is the whole attempt, so that a guard that gives way changes no content.
const ATTEMPTS = `
for path; do
  { true < "$path"; } 2>/dev/null && printf r
  [[ -d $path ]] && path=$path/made-by-the-run
  [[ -d \${path%/*} ]] || mkdir -p "\${path%/*}" 2>/dev/null
  { true >> "$path"; } 2>/dev/null && printf w
  echo
done`;
const EXPECTED = { closed: "", readOnly: "r", writable: "rw", reserved: "", creatable: "w" };

/**
 * Opens many paths for reading and for writing in one run, and gives its result. `reserved` and `creatable` paths do not
 * exist yet; all others must. A path is absolute, or relative to the project, or starts with `~/`.
 */
export async function expectAccess(place, expected, options) {
  const cases = Object.entries(expected).flatMap(([kind, names]) => names.map((name) => ({ kind, name })));
  const paths = cases.map(({ name }) => pathIn(place, name));
  const misplaced = cases.filter(({ kind }, at) => existsSync(paths[at]) === ["reserved", "creatable"].includes(kind));
  expect(misplaced, "the test's own files are not as it says").toEqual([]);

  const result = await place.cage.run(["bash", "-c", ATTEMPTS, "bash", ...paths], options);
  expect(result).toMatchObject({ exitCode: 0, stderr: "" });
  const lines = result.stdout.split("\n");
  const faults = cases.flatMap(({ kind, name }, at) =>
    Object.entries({ r: "read", w: "written" })
      .filter(([flag]) => lines[at].includes(flag) !== EXPECTED[kind].includes(flag))
      .map(([flag, verb]) => `${name} ${lines[at].includes(flag) ? "can" : "cannot"} be ${verb}`),
  );
  expect(faults, faults.join("; ")).toEqual([]);
  return result;
}

export function pathIn({ home, project }, name) {
  return name.startsWith("~/") ? join(home, name.slice(2)) : resolve(project, name);
}

/** Adds files (a list of names, or names with content), symbolic links and hard links to a made-up home. */
export function furnish(place, { files = [], symlinks = {}, hardLinks = {} }) {
  const contents = Array.isArray(files) ? files.map((name) => [name, SECRET]) : Object.entries(files);
  for (const [name, text] of contents)
    writeFiles("/", { [pathIn(place, name) + (name.endsWith("/") ? "/" : "")]: text });
  const link = (make, [name, target]) => {
    const path = pathIn(place, name);
    mkdirSync(dirname(path), { recursive: true });
    rmSync(path, { force: true });
    make(pathIn(place, target), path);
  };
  for (const entry of Object.entries(symlinks)) link(symlinkSync, entry);
  for (const entry of Object.entries(hardLinks)) link(linkSync, entry);
  return place;
}

export function warningOf(result, code) {
  return warned(result, code) ?? `no ${code} warning`;
}

export const warned = ({ warnings }, code) => warnings.find((warning) => warning.code === code)?.message;
