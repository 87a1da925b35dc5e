import { open, realpath, rename, rm, stat, type FileHandle } from "node:fs/promises";
import { dirname } from "node:path";
import type { Settings } from "../../core/contract/settings.js";
import { readBounded } from "../../core/fs/read.js";
import { fileLock } from "../../core/helper/lock.js";
import { asDiskError, describeError } from "../shared/disk.js";
import { exchange } from "./exchange.js";
import { accountOf, loginFailure, MAX_LOGIN_BYTES, parseLogin, readLogin, type Login } from "./login.js";

/**
 * Replaces the tokens of `seen`, unless somebody else has by now. The refresh token works once, so this happens under a
 * lock, only after the file has proved replaceable, and without regard to a cancellation.
 */
export async function refreshLogin(settings: Settings, authFile: string, seen: Login): Promise<Login> {
  try {
    const path = await realpath(authFile);
    return await fileLock(`${path}.lock`, async () => {
      const current = readLogin(path);
      if (typeof current === "string") throw loginFailure(`${authFile} was replaced by an API key. Try again.`);
      if (current.tokens.access_token !== seen.tokens.access_token) return current;
      const stranded = strandedLogin(path, current);
      if (stranded) return await rename(`${path}.next`, path).then(() => stranded);
      // A rehearsal: a read-only directory or a file that is mounted by itself fails here, with the token unspent.
      await replace(path, async () => current);
      return replace(path, () => exchange(settings, current), current);
    });
  } catch (error) {
    throw asDiskError(error, dirname(authFile), { reason: "auth" });
  }
}

/** What a refresh that was killed before its rename left behind. The refresh token in `current` is then spent. */
function strandedLogin(path: string, current: Login): Login | undefined {
  const login = parseLogin(readBounded(`${path}.next`, MAX_LOGIN_BYTES));
  if (typeof login !== "object" || !isSameAccount(login, current)) return undefined;
  const timeOf = ({ last_refresh }: Login): number => Date.parse(last_refresh ?? "") || 0;
  return timeOf(login) > timeOf(current) ? login : undefined;
}

/** Writes `path` atomically, through a file that every cage with this login is closed to. */
async function replace(path: string, produce: () => Promise<Login>, former?: Login): Promise<Login> {
  const next = `${path}.next`;
  await rm(next, { force: true });
  const file = await open(next, "wx", 0o600);
  let precious = false;
  try {
    await reserve(file, path);
    const login = await produce();
    precious = former !== undefined;
    await store(file, login);
    if (former && !isSameAccount(login, former)) throw new Error("it is for another account");
    await rename(next, path);
    await syncDirectory(dirname(path));
    return login;
  } catch (error) {
    if (!precious) {
      await rm(next, { force: true });
      throw error;
    }
    throw loginFailure(
      `The refreshed login did not replace ${path}: ${describeError(error)}. Look for it in ${next}, or run \`codex login\` again.`,
    );
  } finally {
    await file.close();
  }
}

/** Takes the disk space now, so that it cannot run out once the old token is spent. */
async function reserve(file: FileHandle, original: string): Promise<void> {
  await file.writeFile(Buffer.alloc(MAX_LOGIN_BYTES, " "));
  // Root must not take the file from its owner.
  const { uid, gid } = await stat(original);
  if (process.getuid?.() === 0) await file.chown(uid, gid);
}

async function store(file: FileHandle, login: Login): Promise<void> {
  const bytes = Buffer.from(`${JSON.stringify(login, null, 2)}\n`);
  const { bytesWritten } = await file.write(bytes, 0, bytes.length, 0);
  if (bytesWritten < bytes.length) throw new Error("it was written only in part");
  await file.truncate(bytes.length);
  await file.sync();
}

function isSameAccount(one: Login, other: Login): boolean {
  const accounts = [one, other].map(({ tokens }) => accountOf(tokens.id_token));
  return accounts.includes(undefined) || accounts[0] === accounts[1];
}

async function syncDirectory(path: string): Promise<void> {
  const directory = await open(path, "r");
  await directory.sync().finally(() => directory.close());
}
