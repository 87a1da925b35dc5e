import * as z from "zod/mini";
import type { Settings } from "../../core/contract/settings.js";
import { describeError } from "../shared/disk.js";
import { parseApiUrl } from "../shared/endpoint.js";
import { loginFailure, parseJson, type Login } from "./login.js";
import { ask, type Question } from "./request.js";

const TOKEN_URL = "https://auth.openai.com/oauth/token";
/** Codex's own variable for this, so that both refresh at the same place. */
const URL_VARIABLE = "CODEX_REFRESH_TOKEN_URL_OVERRIDE";
/** The public OAuth client that `codex login` signs in as. */
const CLIENT_ID = "app_EMoamEEZ73f0CkXaXp7hrann";

// A field that is unusable must not cost the others: the new refresh token exists nowhere else.
const token = z.catch(z.optional(z.string().check(z.regex(/^[\x21-\x7e]+$/))), undefined);
const Grant = z.object({ id_token: token, access_token: token, refresh_token: token });

/** Spends the login's refresh token, and returns the login with the tokens that came for it. */
export async function exchange(settings: Settings, login: Login): Promise<Login> {
  const { tokens } = login;
  if (!tokens.refresh_token) throw loginFailure("The login has no refresh token. Run `codex login` again.");
  const url = parseApiUrl(settings.env.set[URL_VARIABLE] || settings.hostEnv[URL_VARIABLE] || TOKEN_URL, URL_VARIABLE);
  const form = { client_id: CLIENT_ID, grant_type: "refresh_token", refresh_token: tokens.refresh_token };
  const question: Question = {
    method: "POST",
    headers: ["Content-Type", "application/json"],
    body: JSON.stringify(form),
  };
  const { status, body } = await ask(settings, url, question).catch((error: unknown) => {
    throw loginFailure(
      `The login was not refreshed, as ${url.host} gave no answer: ${describeError(error)}. Try again.`,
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
