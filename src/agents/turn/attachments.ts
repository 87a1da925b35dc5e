import { createReadStream, createWriteStream, lstatSync, rmSync, type Stats } from "node:fs";
import { lstat, mkdir, realpath, writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { messageOf } from "../../core/base/errors.js";
import { isWithin } from "../../core/base/names.js";
import type { Attachment } from "../../core/contract/codex.js";
import { CageError, diskFull, isDiskFullError } from "../../core/contract/errors.js";
import type { RunDirectories, RunRequest } from "../../core/contract/run.js";
import type { Settings } from "../../core/contract/settings.js";
import { openRegular } from "../../core/fs/read.js";
import { Disk } from "../../core/policy/disk.js";
import { loadLifter } from "../../core/policy/not-secret.js";
import { specOf } from "../../core/policy/spec.js";
import { judgePaths } from "../../core/run/judge.js";
import { FEATURES } from "../../features/list.js";

export type Delivery = { name: string; source: string } | { name: string; content: string | Uint8Array };

/** For each attachment in the workspace, by name: its `stamp` before the run. */
export type Stamps = Map<string, string>;

/** These close a file without calling it a secret. */
const NOT_FOR_SECRECY = ["not-readable", "not-own-tmp", "gateway-repo", "no-broker"];

const NO_PLACE = {
  text: "the text profile has no tools to open them. Put their text into the prompt, or use the tools profile",
  project: "a project's workspace is your own checkout. Put them there yourself, or use the tools profile",
};

/** Refuses attachments that could not be delivered. */
export async function checkAttachments(settings: Settings, files: Attachment[] = []): Promise<Delivery[]> {
  if (!Array.isArray(files)) throw refusal("files is not an array. Pass paths or { name, content } in one");
  // probe attachments-not-dropped: files.length === 0 || settings.profile !== "tools"
  if (files.length === 0) return [];
  if (settings.profile !== "tools") throw refusal(NO_PLACE[settings.profile]);
  const deliveries: Delivery[] = [];
  for (const file of files)
    deliveries.push(typeof file === "string" ? await fromPath(settings, file) : fromContent(file));
  const names = deliveries.map(({ name }) => name);
  const clash = names.find((name, at) =>
    names.some((other, where) => where !== at && `${other}/`.startsWith(`${name}/`)),
  );
  if (clash) throw refusal(`two of them need the name ${JSON.stringify(clash)}. Pass one as { name, content }`);
  return deliveries;
}

/** Puts the attachments where the run finds them. `env` is for the run. */
export async function deliverAttachments(
  settings: Settings,
  deliveries: Delivery[],
  { workspace, sealed }: RunDirectories,
  { checkout, keptWorkspace }: Pick<RunRequest, "checkout" | "keptWorkspace">,
): Promise<{ stamps: Stamps; env?: Record<string, string> }> {
  if (deliveries.length === 0) return { stamps: new Map() };
  await refuseSecrets(settings, deliveries);
  if (!checkout && !keptWorkspace) return { stamps: await copyInto(workspace, deliveries) };

  const staged = `${sealed}/files`;
  await copyInto(staged, deliveries);
  // In a checkout they would become part of its patch.
  if (checkout) return { stamps: new Map(), env: { RUNCAGE_FILES: staged } };
  // A source may be the very file that it replaces, so the workspace gets the staged copies.
  const copies = deliveries.map(({ name }) => ({ name, source: `${staged}/${name}` }));
  // probe attachment-through-no-link: remove
  for (const { name } of copies) checkWay(workspace, name);
  for (const { name } of copies) rmSync(`${workspace}/${name}`, { force: true });
  return { stamps: await copyInto(workspace, copies) };
}

/** Differs after any write: a run can set a file's mtime, but not its ctime. */
export function stamp({ ino, size, ctimeMs }: Stats): string {
  return `${ino}:${size}:${ctimeMs}`;
}

/** A copy would open what the cage keeps closed. The gateway's own checkout and kept workspaces are its to hand out. */
async function refuseSecrets(settings: Settings, deliveries: Delivery[]): Promise<void> {
  const sources = deliveries.flatMap((delivery) => ("source" in delivery ? delivery.source : []));
  const runs = new Disk().trace(settings.workspaceRoot).real;
  const foreign = sources.filter((source) => !isWithin(source, runs));
  if (foreign.length === 0) return;
  const { policy, judgements } = await judgePaths(specOf(settings), FEATURES, foreign);
  const lifts = await loadLifter(policy.site);
  for (const [at, { reading, secretName }] of judgements.entries()) {
    const source = foreign[at] as string;
    if (!reading) continue;
    const quoted = JSON.stringify(source);
    if (!NOT_FOR_SECRECY.includes(reading))
      throw refusal(`${quoted} is closed to the cage (${reading}). If it is no secret, attach a copy`);
    // No survey has looked at it, so its name is all there is to go by.
    // probe attachment-name-judged: false
    if (secretName && !lifts(source, [dirname(source)]))
      throw refusal(`${quoted} has a secret's name. If it is none, list it under notSecret`);
  }
}

/** No link may lie on the way to their names. */
async function copyInto(directory: string, deliveries: Delivery[]): Promise<Stamps> {
  const stamps: Stamps = new Map();
  for (const delivery of deliveries) {
    const target = join(directory, delivery.name);
    try {
      await mkdir(dirname(target), { recursive: true });
      if ("content" in delivery) await writeFile(target, delivery.content, { flag: "wx" });
      else await copy(delivery.source, target);
      stamps.set(delivery.name, stamp(await lstat(target)));
    } catch (cause) {
      if (isDiskFullError(cause)) throw diskFull(directory, { cause });
      throw refusal(`${JSON.stringify(delivery.name)} could not be copied: ${messageOf(cause)}`);
    }
  }
  return stamps;
}

/** An earlier turn may have left a link on the way. None runs now, so what is seen here stays true. */
function checkWay(workspace: string, name: string): void {
  const parts = name.split("/");
  for (let count = 1; count <= parts.length; count += 1) {
    const path = parts.slice(0, count).join("/");
    const status = lstatSync(`${workspace}/${path}`, { throwIfNoEntry: false });
    const mustBeDirectory = count < parts.length;
    if (!status) return;
    if (status.isDirectory() === mustBeDirectory) continue;
    const cause = `an earlier turn left ${mustBeDirectory ? "a link or a file" : "a directory"} at ${JSON.stringify(path)}`;
    throw new CageError(
      "FILES_UNSUPPORTED",
      `${JSON.stringify(name)} cannot be delivered: ${cause}. Use another name.`,
    );
  }
}

async function fromPath(settings: Settings, written: string): Promise<Delivery> {
  const path = resolve(settings.cwd, written);
  const quoted = JSON.stringify(written);
  const status = await lstat(path).catch((error: NodeJS.ErrnoException) => {
    throw refusal(
      `${quoted} ${error.code === "ENOENT" ? "does not exist" : `cannot be read (${error.code})`}. Check the path`,
    );
  });
  // It may come from an earlier run's workspace, and point at anything.
  if (status.isSymbolicLink()) throw refusal(`${quoted} is a symlink. Pass the file itself`);
  if (!status.isFile()) throw refusal(`${quoted} is not a regular file. Pass files one by one, or an archive`);
  return { name: basename(path), source: await realpath(path) };
}

function fromContent(file: Exclude<Attachment, string>): Delivery {
  const { name, content } = file ?? {};
  if (typeof name !== "string" || !(typeof content === "string" || content instanceof Uint8Array)) {
    throw refusal("one is neither a path nor { name, content } with a string or bytes as content");
  }
  const isPlain = (part: string): boolean => !["", ".", ".."].includes(part) && Buffer.byteLength(part) <= 255;
  if (name.includes("\0") || !name.isWellFormed() || !name.split("/").every(isPlain)) {
    throw refusal(`${JSON.stringify(name)} is no name inside the workspace. Use a relative one such as "data/in.csv"`);
  }
  return { name, content };
}

async function copy(source: string, target: string): Promise<void> {
  const file = openRegular({ path: source, links: "refuse" });
  if (file.problem) throw file.cause instanceof Error ? file.cause : new Error("it is no longer a regular file");
  const mode = 0o600 | (Number(file.stats.mode) & 0o100);
  await pipeline(createReadStream("", { fd: file.fd }), createWriteStream(target, { flags: "wx", mode }));
}

function refusal(why: string): CageError {
  return new CageError("FILES_UNSUPPORTED", `The attachments cannot be delivered: ${why}.`);
}
