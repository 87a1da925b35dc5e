import { setTimeout as sleep } from "node:timers/promises";
import { sendJson, serveOnLoopback } from "./loopback.js";

const HOUR = 3600;

/**
 * A stand-in for ChatGPT's token endpoint. Each refresh token works once, and a second use revokes the whole login.
 * `alter(grant)` may change what a refresh answers.
 */
export async function startTokenServer({ alter = (grant) => grant } = {}) {
  let current;
  const issue = (lifetime) => {
    current = {
      id_token: idToken("account-1"),
      access_token: jwt({ exp: Math.floor(Date.now() / 1000) + lifetime, jti: crypto.randomUUID() }),
      refresh_token: `refresh-${crypto.randomUUID()}`,
    };
    return current;
  };
  const revoke = () => (current = undefined);
  const server = await serveOnLoopback(async ({ body }, response) => {
    if (body?.grant_type !== "refresh_token" || !body.client_id) return sendJson(response, 422, {});
    if (!current || body.refresh_token !== current.refresh_token) {
      revoke();
      return sendJson(response, 401, { error: { code: "refresh_token_reused" } });
    }
    const grant = issue(240 * HOUR);
    // Long enough for a rival without the lock to spend the same token.
    await sleep(150);
    return sendJson(response, 200, alter(grant));
  });
  return {
    ...server,
    revoke,
    env: { CODEX_REFRESH_TOKEN_URL_OVERRIDE: `${server.origin}/oauth/token` },
    /** The text of an `auth.json` whose access token has `lifetime` seconds left. */
    logIn: (lifetime) =>
      JSON.stringify({
        auth_mode: "chatgpt",
        OPENAI_API_KEY: null,
        tokens: { ...issue(lifetime), account_id: "account-1" },
        last_refresh: new Date(Date.now() - 24 * HOUR * 1000).toISOString(),
      }),
    current: () => current,
    withdrawAccessToken: () => (current = { ...current, access_token: "withdrawn" }),
    accepts: (request) => request.headers.authorization === `Bearer ${current?.access_token}`,
  };
}

export function idToken(account) {
  const auth = { chatgpt_account_id: account, chatgpt_plan_type: "plus" };
  return jwt({ email: "dev@example.invalid", "https://api.openai.com/auth": auth });
}

function jwt(claims) {
  const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
  return `${encode({ alg: "RS256" })}.${encode(claims)}.${encode(crypto.randomUUID())}`;
}
