// A ChatGPT workspace may keep its data in one region. Codex asks where, and then insists on HTTPS to that place, which
// leaves no room for the proxy that holds the token. So the supervisor asks, and points the proxy there.
import * as z from "zod/mini";
import { messageOf } from "../../core/base/errors.js";
import { CageError } from "../../core/contract/errors.js";
import type { Settings } from "../../core/contract/settings.js";
import { reasonForStatus } from "../turn/failure.js";
import { canRenew, CHATGPT_URL, renewAccess, type Access } from "./access.js";
import { accountOf, loginFailure, parseJson, type Login } from "./login.js";
import { sendRequest, type HttpResponse } from "./request.js";

const CHECK_URL = new URL("../wham/accounts/check", `${CHATGPT_URL}/`);
const ANYWHERE = "NO_CONSTRAINT";
const REGIONS = ["us", "us_cr"];
const TRUSTED_ORIGIN = /^https:\/\/([a-z0-9-]+\.)*chatgpt\.com(:443)?\/?$/i;

const Account = z.object({
  id: z.string(),
  workspace_backend_origin: z.nullish(z.string()),
  account_routing_override: z.nullish(z.string()),
});
const Accounts = z.object({ accounts: z.array(Account), default_account_id: z.nullish(z.string()) });

/** Access at the place that the login's workspace asks for. A key, or a server of the user's own, needs no routing. */
export async function routeAccess(settings: Settings, access: Access, signal?: AbortSignal): Promise<Access> {
  const { login } = access;
  if (!login || access.baseUrl !== CHATGPT_URL) return access;
  const answer = await askForAccounts(settings, login, signal);
  if (answer.status !== 401 || !canRenew(settings, access)) return follow(access, accountIn(answer, login));
  const renewed = await renewAccess(settings, access);
  const { login: next = login } = renewed;
  return follow(renewed, accountIn(await askForAccounts(settings, next, signal), next));
}

async function askForAccounts(settings: Settings, login: Login, signal?: AbortSignal): Promise<HttpResponse> {
  const id = idOf(login);
  const headers = ["Authorization", `Bearer ${login.tokens.access_token}`, ...(id ? ["ChatGPT-Account-ID", id] : [])];
  try {
    return await sendRequest(settings, CHECK_URL, { method: "GET", headers, signal });
  } catch (error) {
    if (signal?.aborted) throw new CageError("CANCELLED", "The Codex run was cancelled before it started.");
    const message = `${CHECK_URL.host} gave no answer about the login's workspace: ${messageOf(error)}. Try again.`;
    throw loginFailure(message, "network");
  }
}

function accountIn({ status, body }: HttpResponse, login: Login): z.infer<typeof Account> {
  const content = parseJson(body);
  const said = `${CHECK_URL.host} answered the question about the login's workspace with status ${status}`;
  // The API answers in JSON. A page comes from a firewall on the way, and says nothing about the login.
  if (content === undefined && (status === 200 || status === 403)) {
    throw loginFailure(`${said} and a page, as a firewall does. Check that this machine may reach it.`, "network");
  }
  if (status !== 200) {
    const reason = reasonForStatus(status);
    throw loginFailure(`${said}. ${reason === "auth" ? "Run `codex login` again." : "Try again later."}`, reason);
  }
  const listed = Accounts.safeParse(content).data;
  if (!listed) throw unfollowable("a list of accounts in an unknown form");
  const account = listed.accounts.find(({ id }) => id === (idOf(login) ?? listed.default_account_id));
  if (!account) throw loginFailure("The login is no longer a member of its workspace. Run `codex login` again.");
  return account;
}

function follow(access: Access, account: z.infer<typeof Account>): Access {
  const origin = account.workspace_backend_origin ?? "";
  const region = account.account_routing_override ?? "";
  // probe routing-origin-trusted: false
  if (origin !== ANYWHERE && !TRUSTED_ORIGIN.test(origin)) {
    throw unfollowable(
      `the server ${shown(origin)}, but the token goes only to chatgpt.com and its subdomains, by HTTPS`,
    );
  }
  // probe routing-region-known: false
  if (region !== ANYWHERE && !REGIONS.includes(region)) throw unfollowable(`the unknown region ${shown(region)}`);
  const baseUrl = origin === ANYWHERE ? CHATGPT_URL : new URL(new URL(CHATGPT_URL).pathname, origin).href;
  // probe routing-followed: without baseUrl
  return { ...access, baseUrl, region: region === ANYWHERE ? undefined : region };
}

function idOf({ tokens }: Login): string | undefined {
  return tokens.account_id || accountOf(tokens.id_token);
}

function unfollowable(what: string): CageError {
  const message = `Asked where the login's workspace keeps its data, ${CHECK_URL.host} named ${what}. No prompt was sent. Use an API key or another workspace, or look for a newer runcage.`;
  return loginFailure(message, "refused");
}

function shown(text: string): string {
  return JSON.stringify(text.slice(0, 100).replace(/[^\x20-\x7e]/g, "?"));
}
