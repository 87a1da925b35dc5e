// The login that the user's own Claude Code has stored. runcage only reads it: a refresh token works once, and the
// Claude Code outside would be logged out if another program spent it.
import type { Settings } from "../../core/contract/settings.js";
import { readBounded, readRegular } from "../../core/fs/read.js";
import { JSON_FORMAT, parseOrNothing } from "../../features/inherit/formats/format.js";
import { tableAt, type Table } from "../../features/inherit/formats/table.js";
import type { Preset, PresetApi } from "../shared/preset-data.js";
import { claudeDirectory, readSettled } from "../shared/users-files.js";
import type { Keyed } from "./by-variables.js";
import type { Obstacle, Variables } from "./route.js";

interface Subscription {
  token: string;
  expiresAt: number;
  /** With these Claude Code knows the plan, and so its default model. */
  env: Variables;
}

const MOST_BYTES = 64 * 1024 ** 2;
const TOKEN = /^[\x21-\x7e]+$/;
/** The token is good for more than the model. Elsewhere on the server it could make an API key. */
const MODEL_PATH = "/v1";
const LOG_IN = "Run `claude auth login` outside the cage, or set ANTHROPIC_API_KEY.";

class Damaged extends Error {}

export async function findClaudeLogin(
  settings: Settings,
  { apis }: Preset,
  baseUrlOf: (api: PresetApi) => string,
): Promise<Keyed | Obstacle> {
  const apiFor = (variable: string): PresetApi => apis.find(({ keyEnv }) => keyEnv === variable) as PresetApi;
  const directory = claudeDirectory(settings);
  const file = `${directory}/.credentials.json`;
  const found = await readLogin(file);
  if (!("kind" in found)) {
    const api = { ...apiFor("CLAUDE_CODE_OAUTH_TOKEN"), env: found.env };
    const currentKey = async (): Promise<string> => {
      const now = await readLogin(file);
      if ("kind" in now) throw new Error(now.message);
      return now.token;
    };
    // probe claude-login-for-the-model-alone: ""
    const appended = MODEL_PATH;
    const injection = { baseUrl: baseUrlOf(api) + appended, header: api.header, key: found.token, currentKey };
    return { api, injection, appended };
  }
  if (found.kind !== "missing") return found;

  // A login to the Console leaves an API key in Claude Code's state.
  const state = `${settings.hostEnv.CLAUDE_CONFIG_DIR ? directory : settings.homeRoot}/.claude.json`;
  const key = parseOrNothing(JSON_FORMAT, readBounded(state, MOST_BYTES))?.primaryApiKey;
  if (typeof key !== "string" || !TOKEN.test(key)) return found;
  const api = apiFor("ANTHROPIC_API_KEY");
  return { api, injection: { baseUrl: baseUrlOf(api), header: api.header, key } };
}

async function readLogin(file: string): Promise<Subscription | Obstacle> {
  let login: Subscription | undefined;
  try {
    login = await readSettled(() => readSubscription(file));
  } catch {
    return { kind: "damaged", message: `Claude Code's login in ${file} is damaged or cannot be read. ${LOG_IN}` };
  }
  if (!login) return { kind: "missing", message: `Claude Code has no key, and no login in ${file}. ${LOG_IN}` };
  if (login.expiresAt > Date.now()) return login;
  const message = `Claude Code's login in ${file} has expired. Start Claude Code once outside the cage (\`command claude\`), which renews it, or set CLAUDE_CODE_OAUTH_TOKEN to a lasting token from \`claude setup-token\`.`;
  return { kind: "expired", message };
}

/** Undefined if there is none. The file may hold only the logins of MCP servers. */
function readSubscription(file: string): Subscription | undefined {
  const read = readRegular({ path: file, links: "follow" }, { maxBytes: MOST_BYTES });
  if (read.problem === "missing") return undefined;
  const stored = read.bytes?.length ? parseOrNothing(JSON_FORMAT, read.bytes) : undefined;
  if (!stored) throw new Damaged();
  if (stored.claudeAiOauth === undefined || stored.claudeAiOauth === null) return undefined;
  const login = tableAt(stored, "claudeAiOauth");
  const { accessToken, expiresAt, scopes } = login;
  if (typeof accessToken !== "string" || !TOKEN.test(accessToken)) throw new Damaged();
  if (Array.isArray(scopes) && !scopes.includes("user:inference")) return undefined;
  return { token: accessToken, expiresAt: typeof expiresAt === "number" ? expiresAt : Infinity, env: planOf(login) };
}

function planOf({ subscriptionType, rateLimitTier }: Table): Variables {
  const plan = { CLAUDE_CODE_SUBSCRIPTION_TYPE: subscriptionType, CLAUDE_CODE_RATE_LIMIT_TIER: rateLimitTier };
  const isWord = (entry: [string, unknown]): entry is [string, string] =>
    typeof entry[1] === "string" && /^\w+$/.test(entry[1]);
  return Object.fromEntries(Object.entries(plan).filter(isWord));
}
