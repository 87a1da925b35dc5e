import { existsSync } from "node:fs";
import * as z from "zod/mini";
import { CageError, type FailureReason } from "../../core/contract/errors.js";
import { readBounded } from "../../core/fs/read.js";

export const MAX_LOGIN_BYTES = 64 * 1024;
/** How long Codex itself trusts an access token that does not say when it expires. */
const ASSUMED_LIFE = 8 * 24 * 3600_000;

const token = z.string().check(z.regex(/^[\x21-\x7e]+$/));
// Loose, so that a login that is written back keeps what a later Codex stores in it.
const ChatGptLogin = z.looseObject({
  tokens: z.looseObject({
    id_token: token,
    access_token: token,
    refresh_token: z.nullish(z.string()),
    account_id: z.nullish(z.string()),
  }),
  last_refresh: z.nullish(z.string()),
});
const KeyLogin = z.object({ OPENAI_API_KEY: token, auth_mode: z.nullish(z.string()) });
const Claims = z.object({
  exp: z.optional(z.number()),
  "https://api.openai.com/auth": z.optional(z.looseObject({ chatgpt_account_id: z.optional(z.string()) })),
});

export type Login = z.infer<typeof ChatGptLogin>;

/** Reads Codex's `auth.json`: a ChatGPT login, or an API key. No message quotes its content. */
export function readLogin(path: string): Login | string {
  const bytes = readBounded(path, MAX_LOGIN_BYTES);
  if (!bytes && !existsSync(path)) throw new CageError("CONFIG_INVALID", noLogin(path), { reason: "auth" });
  if (!bytes) throw badFile(path, "is unreadable, too large or not a regular file");
  const found = parseLogin(bytes);
  if (!found) throw badFile(path, "is damaged: it holds neither a ChatGPT login nor an API key");
  return found;
}

export function noLogin(path: string): string {
  return `Codex has no key, and its login ${path} is missing. Run \`codex login\` outside the cage, with cli_auth_credentials_store = "file" if it uses a keyring, or set OPENAI_API_KEY.`;
}

export function parseLogin(bytes: Buffer | undefined): Login | string | undefined {
  const content = parseJson(bytes?.toString().replace(/^\ufeff/, "") ?? "");
  const [key, login] = [KeyLogin.safeParse(content).data, ChatGptLogin.safeParse(content).data];
  return key?.auth_mode === "apikey" ? key.OPENAI_API_KEY : (login ?? key?.OPENAI_API_KEY);
}

/** What the cage gets. In this mode Codex takes its token as given, and never tries to refresh it. */
export function cagedCopy({ tokens }: Login, placeholder: string): string {
  // Codex reads the plan and the account from the ID token, and does not check its signature.
  const unsigned = `${tokens.id_token.split(".", 2).join(".")}.unsigned`;
  return JSON.stringify({
    auth_mode: "chatgptAuthTokens",
    tokens: {
      id_token: unsigned,
      access_token: placeholder,
      // probe login-without-tokens: tokens.refresh_token
      refresh_token: "",
      account_id: tokens.account_id,
    },
    last_refresh: new Date().toISOString(),
  });
}

/** When the access token says that it expires, in milliseconds. */
export function statedExpiry(login: Login): number | undefined {
  const seconds = claimsOf(login.tokens.access_token)?.exp;
  return seconds === undefined ? undefined : seconds * 1000;
}

export function likelyExpiry(login: Login): number {
  return statedExpiry(login) ?? (Date.parse(login.last_refresh ?? "") + ASSUMED_LIFE || Infinity);
}

export function accountOf(idToken: string): string | undefined {
  return claimsOf(idToken)?.["https://api.openai.com/auth"]?.chatgpt_account_id;
}

export function loginFailure(message: string, reason: FailureReason = "auth"): CageError {
  return new CageError("AGENT_FAILED", message, { reason });
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function claimsOf(jwt: string): z.infer<typeof Claims> | undefined {
  return Claims.safeParse(parseJson(Buffer.from(jwt.split(".")[1] ?? "", "base64url").toString())).data;
}

function badFile(path: string, what: string): CageError {
  const message = `Codex's login ${path} ${what}. Run \`codex login\` outside the cage, or set OPENAI_API_KEY.`;
  return new CageError("CONFIG_INVALID", message, { reason: "auth" });
}
