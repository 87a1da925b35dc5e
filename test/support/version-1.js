// Each .jsonl sample in test/cli/version-1 lists files of the home /home/dev, as the first release left them. That release
// named some of them after paths and inodes. Its rules for that are repeated here, and must not follow the source.
import { createHash } from "node:crypto";
import { chmodSync, lstatSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

const OLD_HOME = "/home/dev";
const SNAPSHOT_RECORD = /^(.*\/snapshots\/v1\/\w+)\/runs\/\w+\.json$/;

const sha256 = (text) => createHash("sha256").update(text).digest("hex");

/** Puts a sample's files into a made-up home, as if the first release had just written them there. */
export function restoreSample(name, { home, project }) {
  const sample = readFileSync(join(import.meta.dirname, "../cli/version-1", `${name}.jsonl`), "utf8");
  const startedAt = new Date(Date.now() - 60_000);
  const moved = withNewNames(sample, project)
    .replaceAll(OLD_HOME, home)
    .replaceAll(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, startedAt.toISOString());
  const files = moved.trim().split("\n").map(JSON.parse);
  if (files[0].path === "projects/app") rmSync(project, { recursive: true });
  for (const { path, mode, text, base64, link } of files) {
    const target = join(home, path.includes("INODE") ? path.replace("INODE", inodeOf(project)) : path);
    mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
    if (link) symlinkSync(link, target);
    else if (text === undefined && base64 === undefined) mkdirSync(target, { recursive: true });
    else writeFileSync(target, text ?? Buffer.from(base64, "base64"));
    if (mode) chmodSync(target, mode);
  }
  for (const { path } of files.filter((file) => SNAPSHOT_RECORD.test(file.path))) {
    relocateSnapshots(join(home, path), startedAt);
  }
}

/** A store of snapshots is named after its workspace, and a held or installed change after its file. */
function withNewNames(sample, project) {
  const old = `${OLD_HOME}/projects/app`;
  return sample
    .replaceAll(sha256(`${old}/.envrc`), sha256(`${project}/.envrc`))
    .replaceAll(sha256(old).slice(0, 32), sha256(project).slice(0, 32));
}

function inodeOf(path) {
  return String(lstatSync(path, { bigint: true }).ino);
}

/** Snapshots hold each file's owner, inode and times. These get the values of the files that were just written. */
function relocateSnapshots(recordFile, startedAt) {
  const objectPath = (hash) => `${SNAPSHOT_RECORD.exec(recordFile)[1]}/objects/${hash.slice(0, 2)}/${hash.slice(2)}`;
  const isListed = (entry) => entry.type === "directory" && entry.content !== "";
  const listOf = (entry) => (isListed(entry) ? JSON.parse(readFileSync(objectPath(entry.content), "utf8")) : []);
  const identityOf = ({ inode, bornMs }) => `${inode}:${bornMs}`;

  const present = new Map();
  function notePresent(entry, path) {
    present.set(identityOf(entry), { entry, stats: lstatSync(path, { bigint: true }) });
    for (const child of listOf(entry)) notePresent(child, join(path, child.name));
  }
  const text = readFileSync(recordFile, "utf8");
  for (const top of JSON.parse(text).after) notePresent(top, top.name);

  function relocate(entry) {
    const moved = { ...entry, owner: [process.getuid(), process.getgid()] };
    const now = present.get(identityOf(entry));
    if (now) {
      moved.inode = String(now.stats.ino);
      moved.bornMs = Number(now.stats.birthtimeNs / 1000n) / 1000;
      if (entry.modifiedNs === now.entry.modifiedNs) moved.modifiedNs = String(now.stats.mtimeNs);
    }
    if (!isListed(entry)) return moved;
    const list = JSON.stringify(listOf(entry).map(relocate));
    const content = sha256(list);
    mkdirSync(dirname(objectPath(content)), { recursive: true });
    writeFileSync(objectPath(content), list);
    return { ...moved, content, size: Buffer.byteLength(list) };
  }
  const record = JSON.parse(text, (_, value) => (value?.owner ? relocate(value) : value));
  writeFileSync(recordFile, JSON.stringify({ ...record, newSinceMs: startedAt.getTime() }));
}
