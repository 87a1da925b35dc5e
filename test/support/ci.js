import { execa } from "execa";
import { cpSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { makeHome, writeFiles } from "./home.js";

const ROOT = join(import.meta.dirname, "../..");

export const readProjectFile = (path) => readFileSync(join(ROOT, path), "utf8");

/** A made-up runner with `files` in its checkout. `step(script, variables?)` runs as GitHub's `shell: bash` does. */
export function setUpRunner(files = {}) {
  const { root, project, env } = makeHome();
  writeFiles(project, files);
  writeFiles(root, { "temp/output": "" });
  const variables = {
    ...env,
    CI: "true",
    RUNNER_TEMP: join(root, "temp"),
    GITHUB_OUTPUT: join(root, "temp/output"),
    RUNCAGE_PACKAGE: builtPackage(join(root, "package")),
  };
  const step = (script, more) =>
    execa("bash", ["--noprofile", "--norc", "-e", "-o", "pipefail", "-c", script], {
      cwd: project,
      env: { ...variables, ...more },
      extendEnv: false,
      stdin: "ignore",
      reject: false,
      all: true,
    });
  return { project, variables, step };
}

/** This build, as a package that npm installs with no registry and no compiler. */
function builtPackage(directory) {
  const { name, version, type, bin } = JSON.parse(readProjectFile("package.json"));
  writeFiles(directory, { "package.json": JSON.stringify({ name, version, type, bin }) });
  for (const part of ["dist", "profiles"]) cpSync(join(ROOT, part), join(directory, part), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(directory, "node_modules"));
  return directory;
}
