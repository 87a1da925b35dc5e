import { execa } from "execa";
import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { root } from "../common.mjs";
import { AS_USER, giveToUser, reachableNode } from "../test/user.mjs";

const SECRET = "MADE-UP-SECRET";

/** Compiles consumer.ts in the project, with the package's own declarations checked too. */
export async function checkTypes(project) {
  copyFileSync(join(import.meta.dirname, "consumer.ts"), join(project, "consumer.ts"));
  const types = ["--typeRoots", join(root, "node_modules/@types"), "--types", "node"];
  const options = ["--strict", "--module", "nodenext", "--target", "es2022", "--lib", "es2022", ...types];
  await execa(join(root, "node_modules/.bin/tsc"), [...options, "consumer.ts"], { cwd: project });
}

/** Runs the README's first example and the compiled consumer, as a user. Resolves to Node's version. */
export async function tryInstallation(project, node) {
  const home = dirname(project);
  rmSync(join(project, "src"), { recursive: true, force: true });
  mkdirSync(join(project, "src"));
  writeFileSync(join(project, ".env"), `KEY=${SECRET}\n`);
  giveToUser(home);
  const PATH = `${dirname(reachableNode(node))}:/usr/local/bin:/usr/bin:/bin`;
  const asUser = (...words) => {
    const [program, ...args] = [...AS_USER, ...words];
    return execa(program, args, {
      cwd: project,
      env: { HOME: home, PATH },
      extendEnv: false,
      reject: false,
      all: true,
      stdin: "ignore",
    });
  };

  assert.match((await asUser("cat", ".env")).stdout, new RegExp(SECRET));
  const example = await asUser("npx", "--offline", "runcage", "run", "--", "sh", "-c", "echo hi > src/note; cat .env");
  assert.match(example.all, /^# runcage/);
  assert.doesNotMatch(example.all, new RegExp(SECRET));
  assert.equal(example.exitCode, 0);
  assert.equal(readFileSync(join(project, "src/note"), "utf8"), "hi\n");

  assert.equal((await asUser("node", "consumer.js")).all, "exited: hi\nCONFIG_INVALID");
  // Only a scope loads koffi, whose binary must have arrived without its install script.
  assert.equal((await asUser("node", "--print", 'typeof require("koffi").load("libc.so.6").func')).all, "function");
  return (await asUser("node", "--version")).stdout;
}
