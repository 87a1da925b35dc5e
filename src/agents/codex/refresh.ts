import { open, realpath, rename, rm, stat, type FileHandle } from "node:fs/promises";
import { dirname } from "node:path";
import * as z from "zod/mini";
import { messageOf } from "../../core/base/errors.js";
import type { Settings } from "../../core/contract/settings.js";
import { readBounded } from "../../core/fs/read.js";
import { withLease } from "../../core/state/lease.js";
import { asDiskError } from "../shared/disk.js";
import { parseApiUrl } from "../shared/endpoint.js";
import { accountOf, loginFailure, MAX_LOGIN_BYTES, parseJson, parseLogin, readLogin, type Login } from "./login.js";
import { sendRequest, type HttpRequest } from "./request.js";

const TOKEN_URL = "https://auth.openai.com/oauth/token";
/** Codex's own variable for this, so that both refresh at the same place. */
const URL_VARIABLE = "CODEX_REFRESH_TOKEN_URL_OVERRIDE";
/** The public OAuth client that `codex login` signs in as. */
const CLIENT_ID = "app_EMoamEEZ73f0CkXaXp7hrann";

// A field that is unusable must not cost the others: the new refresh token exists nowhere else.
const token = z.catch(z.optional(z.string().check(z.regex(/^[\x21-\x7e]+$/))), undefined);
const Grant = z.object({ id_token: token, access_token: token, refresh_token: token });

/**
 * Replaces the tokens of `seen`, unless somebody else has by now. The refresh token works once, so this happens under a
 * lock, only after the file has proved replaceable, and without regard to a cancellation.
 */
export async function refreshLogin(settings: Settings, authFile: string, seen: Login): Promise<Login> {
  try {
    const path = await realpath(authFile);
    return await withLease(`${path}.lock`, {}, async () => {
      const current = readLogin(path);
      if (typeof current === "string") throw loginFailure(`${authFile} was replaced by an API key. Try again.`);
      if (current.tokens.access_token !== seen.tokens.access_token) return current;
      const stranded = strandedLogin(path, current);
      if (stranded) {
        await rename(`${path}.next`, path);
        return stranded;
      }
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
  let isTokenSpent = false;
  try {
    await reserve(file, path);
    const login = await produce();
    isTokenSpent = former !== undefined;
    await store(file, login);
    if (former && !isSameAccount(login, former)) throw new Error("it is for another account");
    await rename(next, path);
    await syncDirectory(dirname(path));
    return login;
  } catch (error) {
    if (!isTokenSpent) {
      await rm(next, { force: true });
      throw error;
    }
    throw loginFailure(
      `The refreshed login did not replace ${path}: ${messageOf(error)}. Look for it in ${next}, or run \`codex login\` again.`,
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

/** Spends the login's refresh token, and returns the login with the tokens that came for it. */
async function exchange(settings: Settings, login: Login): Promise<Login> {
  const { tokens } = login;
  if (!tokens.refresh_token) throw loginFailure("The login has no refresh token. Run `codex login` again.");
  const url = parseApiUrl(settings.env.set[URL_VARIABLE] || settings.hostEnv[URL_VARIABLE] || TOKEN_URL, URL_VARIABLE);
  const form = { client_id: CLIENT_ID, grant_type: "refresh_token", refresh_token: tokens.refresh_token };
  const asked: HttpRequest = {
    method: "POST",
    headers: ["Content-Type", "application/json"],
    body: JSON.stringify(form),
  };
  const { status, body } = await sendRequest(settings, url, asked).catch((error: unknown) => {
    throw loginFailure(
      `The login was not refreshed, as ${url.host} gave no answer: ${messageOf(error)}. Try again.`,
      "network",
    );
  });
  if (status === 400 || status === 401) {
    throw loginFailure(
      `${url.host} refused the login's refresh token: it is spent, expired or revoked. Run \`codex login\` again.`,
    );
  }
  const grant = status === 200 ? Grant.safeParse(parseJson(body)).data : undefined;
  if (!grant?.access_token && !grant?.refresh_token) {
    const message = `The login was not refreshed, as ${url.host} answered with status ${status} and no token. Try again later.`;
    throw loginFailure(message, status === 429 ? "rate-limit" : "network");
  }
  const {
    id_token = tokens.id_token,
    access_token = tokens.access_token,
    refresh_token = tokens.refresh_token,
  } = grant;
  return {
    ...login,
    tokens: { ...tokens, id_token, access_token, refresh_token },
    last_refresh: new Date().toISOString(),
  };
}
