// Installs runcage as its users do, from the tarball and from a git URL, and tries the command and the library.
// usage: package.mjs [NODE...]    Each NODE is a node binary to try them on, besides this one.
import { execa } from "execa";
import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import assert from "node:assert/strict";
import { join } from "node:path";
import { root, scratchDirectory } from "./common.mjs";
import { checkTypes, tryInstallation } from "./package/try.mjs";

const ELF_MACHINES = { x64: 62, arm64: 183 };
const scratch = scratchDirectory("package");
const nodes = [process.execPath, ...process.argv.slice(2)];

const { stdout } = await execa("npm", ["pack", "--silent", "--pack-destination", scratch], { cwd: root });
const tarball = join(scratch, stdout.trim().split("\n").at(-1));
const fromTarball = await install("tarball", ["--ignore-scripts", tarball]);
for (const arch of Object.keys(ELF_MACHINES)) await checkHelper(fromTarball, arch);
const fromGit = await install("git", [`git+file://${await snapshotRepository()}`]);

for (const project of [fromTarball, fromGit]) {
  await checkTypes(project);
  for (const node of nodes) console.log(`${project} works on Node ${await tryInstallation(project, node)}`);
}

async function install(name, args) {
  const project = join(scratch, name, "app");
  mkdirSync(project, { recursive: true });
  writeFileSync(join(project, "package.json"), '{ "private": true, "type": "module" }\n');
  await execa("npm", ["install", "--no-audit", "--no-fund", "--prefer-offline", ...args], { cwd: project });
  return project;
}

async function checkHelper(project, arch) {
  const helper = join(project, "node_modules/runcage/dist/native", arch, "runcage-helper");
  assert.equal(readFileSync(helper).readUInt16LE(18), ELF_MACHINES[arch], `${helper} is for another machine`);
  assert.doesNotMatch(
    (await execa("readelf", ["--program-headers", helper])).stdout,
    /INTERP/,
    `${helper} is not static`,
  );
  const preload = join(helper, "../runcage-preload.so");
  assert.equal(readFileSync(preload).readUInt16LE(18), ELF_MACHINES[arch], `${preload} is for another machine`);
  const { stdout: dynamic } = await execa("readelf", ["--dynamic", "--dyn-syms", "--wide", preload]);
  assert.doesNotMatch(dynamic, /NEEDED|GLOBAL +DEFAULT +UND/, `${preload} needs something that a program may lack`);
}

/** A repository of the files as they are now, committed or not. */
async function snapshotRepository() {
  const repository = join(scratch, "repository");
  const listed = await execa("git", ["ls-files", "-z", "--cached", "--others", "--exclude-standard"], { cwd: root });
  const names = listed.stdout.split("\0").filter((name) => name && existsSync(join(root, name)));
  for (const name of names) cpSync(join(root, name), join(repository, name));
  const git = (...args) =>
    execa("git", ["-c", "user.name=test", "-c", "user.email=test@example.invalid", ...args], { cwd: repository });
  await git("init");
  await git("add", "--all");
  await git("commit", "--no-gpg-sign", "--message=Snapshot");
  return repository;
}
