// The way to the model for the agents that take their server and their key from variables.
import type { Warning } from "../../core/contract/errors.js";
import type { Injection } from "../../core/contract/run.js";
import { carriedVariables } from "../../core/policy/environment.js";
import { cleanKey, hostEntry, parseApiUrl } from "../shared/endpoint.js";
import type { PresetApi, PresetProvider } from "../shared/preset-data.js";
import type { Obstacle, Route, RouteRequest, Shape, Variables } from "./route.js";

/** A key or a login that the proxy adds, and the variables that lead the agent there. */
export interface Keyed {
  api: PresetApi;
  injection: Injection;
  /** The end of the injection's URL that the agent appends by itself. */
  appended?: string;
}

/** Asked if no key is set. `baseUrlOf` gives the server that the variables name for an API. */
export type FindLogin = (baseUrlOf: (api: PresetApi) => string) => Promise<Keyed | Obstacle>;

/** `fromSettings` has the variables that the agent's own settings files set. */
export async function routeByVariables(
  asked: RouteRequest,
  fromSettings: Variables = {},
  findLogin?: FindLogin,
): Promise<Route> {
  const { settings, request, preset } = asked;
  const variables = { ...settings.hostEnv, ...fromSettings, ...settings.env.set, ...request.env };
  const provider = preset.providers?.find(({ switch: name }) => isOn(variables[name]));
  const apis = provider ? (provider.apis ?? []) : preset.apis;
  const baseUrlOf = (api: PresetApi): string => serverOf(api, variables);

  // A base URL serves one key: the config's own injection, else the first that is set.
  const served = new Set(settings.inject.flatMap(({ baseUrlEnv, keyEnv }) => [baseUrlEnv, keyEnv]));
  const keyed: Keyed[] = [];
  for (const api of apis) {
    const key = cleanKey(variables[api.keyEnv], api.keyEnv);
    if (!key || served.has(api.baseUrlEnv) || served.has(api.keyEnv)) continue;
    if (api.needs && !isOn(variables[api.needs])) continue;
    served.add(api.baseUrlEnv);
    keyed.push({ api, injection: { baseUrl: baseUrlOf(api), header: api.header, key } });
  }
  const hasKey = apis.some(({ keyEnv, baseUrlEnv }) => served.has(baseUrlEnv) || served.has(keyEnv));
  let obstacle = provider && !hasKey ? providerObstacle(asked, provider, variables) : undefined;
  // probe login-only-for-its-maker: !hasKey && findLogin
  if (!hasKey && !provider && findLogin) {
    const found = await findLogin(baseUrlOf);
    if ("kind" in found) obstacle = found;
    else keyed.push(found);
  }
  for (const { api } of keyed) served.add(api.baseUrlEnv);

  // The user named a server but gave no key, as with a local model.
  const keyless = [...new Set(apis.map(({ baseUrlEnv }) => baseUrlEnv))]
    .filter((name) => variables[name] && !served.has(name))
    .map((name) => ({ name, url: parseApiUrl(variables[name] ?? "", name) }));
  const switches = provider
    ? [provider.switch, ...(provider.skipAuth ? [provider.skipAuth] : []), ...(provider.pass ?? [])]
    : [];
  const carried = carriedVariables(variables, [...preset.pass.map(({ name }) => name), ...switches]);
  return {
    injections: keyed.map(({ injection }) => injection),
    allowHosts: keyless.map(({ url }) => hostEntry(url)),
    warnings: leftOut(carried.suspect.filter((name) => !isGiven(asked, name))),
    obstacle,
    shape(command) {
      const shape: Shape = { args: [], env: { ...carried.variables } };
      for (const { name, url } of keyless) shape.env[name] = url.href.replace(/\/$/, "");
      for (const [at, { api, appended = "" }] of keyed.entries()) {
        const { baseUrl = "", placeholder = "" } = command.apis[at] ?? {};
        const local = baseUrl.slice(0, baseUrl.length - appended.length);
        Object.assign(shape.env, api.env, { [api.keyEnv]: placeholder, [api.baseUrlEnv]: local });
      }
      return shape;
    },
  };
}

export function isOn(value: string | undefined): boolean {
  return /^(1|true|yes|on)$/i.test(value?.trim() ?? "");
}

/** In a default URL, `{NAME}` is a variable, and `{NAME|TEXT}` has a text for when that is not set. */
function serverOf({ baseUrl, baseUrlEnv }: PresetApi, variables: Variables): string {
  const fill = (_: string, name: string, fallback = ""): string => {
    const value = variables[name] || fallback;
    // With this the URL is refused, by the name of the variable that would mend it.
    return /^[\w-]+$/.test(value) ? value : " ";
  };
  const written = variables[baseUrlEnv] || baseUrl.replace(/\{(\w+)(?:\|([\w-]+))?\}/g, fill);
  return parseApiUrl(written, baseUrlEnv).href.replace(/\/$/, "");
}

/** Undefined if the provider needs no key of runcage's: a gateway adds it, or the config brings the credentials in. */
function providerObstacle(asked: RouteRequest, provider: PresetProvider, variables: Variables): Obstacle | undefined {
  const { name, skipAuth, apis = [] } = provider;
  const hasServer = apis.some(({ baseUrlEnv }) => variables[baseUrlEnv]);
  if (isGiven(asked, provider.switch) || (skipAuth && isOn(variables[skipAuth]) && hasServer)) return undefined;
  const ways = [
    ...apis.filter(({ needs }) => !needs).map(({ keyEnv }) => `set ${keyEnv}`),
    ...(skipAuth && apis[0] ? [`name a gateway in ${apis[0].baseUrlEnv} and set ${skipAuth}`] : []),
    `pass ${provider.switch} and the credentials in with --env, where the agent can read them`,
  ];
  const cause = `${provider.switch} chooses ${name}, whose cloud credentials stay outside the cage, and runcage cannot log in with them`;
  return { kind: "provider", message: `${cause}. To use it, ${ways.join(", or ")}.` };
}

/** Whether the config or the request itself brings the variable in. */
function isGiven({ settings, request }: RouteRequest, name: string): boolean {
  return settings.env.pass.includes(name) || Object.hasOwn({ ...settings.env.set, ...request.env }, name);
}

function leftOut(names: string[]): Warning[] {
  const message = `The agent runs without ${names.join(", ")}, which may hold a credential. To pass one in all the same, name it with --env.`;
  return names.length > 0 ? [{ code: "NOT_INHERITED", message }] : [];
}
