import { unescape } from "node:querystring";
import type { Resolver } from "../../contract/config.js";
import type { Site } from "../../policy/site.js";
import { basicLogin, credentialFor, type Credential } from "../keyed.js";
import { createRouter, type Router } from "../router.js";
import { Refusal } from "../target.js";
import { configVariables, type OwnConfig } from "./git-config.js";
import type { OwnPrograms } from "./programs.js";

/** git trusts the system's authorities, where Node has a list of its own. */
const SYSTEM_AUTHORITIES = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"];

/** How the proxy logs in to a repository over HTTP. */
export interface WebLogin {
  router(): Promise<Router>;
  /** What to send at the first try. */
  known(): Credential | undefined;
  /** Looks for a login, after the forge has asked for one. */
  renew(): Promise<Credential | undefined>;
  /** For when the forge has not accepted it. */
  rejected(): Refusal;
}

export function tokenLogin(url: string, variable: string, token: string, router: Router): WebLogin {
  const credential = credentialFor(new URL(url).origin, { header: "authorization", scheme: "basic", key: token });
  return {
    router: async () => router,
    known: () => credential,
    renew: async () => credential,
    rejected: () =>
      new Refusal(403, `${url} did not accept the token. The user can check ${variable} outside the cage.`),
  };
}

/** Asks the user's credential helpers, as their git would. It never tells them to store or to forget a login. */
export function helperLogin(
  destination: string,
  config: OwnConfig,
  { site, programs, resolveHost }: { site: Site; programs: OwnPrograms; resolveHost: Resolver | undefined },
): WebLogin {
  const { origin, pathname, username, password } = new URL(destination);
  const url = origin + pathname;
  const variables = configVariables(config);
  let credential: Credential | undefined;
  let asking: Promise<Credential | undefined> | undefined;
  let routing: Promise<Router> | undefined;

  const ask = async (): Promise<Credential | undefined> => {
    // The user's `insteadOf` may put a login into the URL.
    if (password) return basicLogin(unescape(username), unescape(password));
    for (const { key, value = "" } of config.entries) {
      if (!/^credential\.(.*\.)?helper$/s.test(key)) continue;
      programs.vet("The user's credential helper", /^[!/]/.test(value) ? value : `git-credential-${value}`);
    }
    const what = `The user's credential helper for ${url}`;
    const answer = await programs.output(what, ["git", "credential", "fill"], variables, `url=${destination}\n\n`);
    const field = (name: string): string | undefined => new RegExp(`^${name}=(.*)`, "m").exec(answer ?? "")?.[1];
    const [user = unescape(username), secret = ""] = [field("username"), field("password")];
    return user || secret ? basicLogin(user, secret) : undefined;
  };

  const route = async (): Promise<Router> => {
    const { hostEnv } = site.settings;
    const hasSettings = config.entries.some(({ key }) => key.startsWith("http."));
    const argv = ["git", "config", "--get-urlmatch", "http", url];
    const listed = (hasSettings && (await programs.output("git config", argv, variables))) || "";
    const setting = (name: string): string | undefined => new RegExp(`^http\\.${name} (.*)`, "m").exec(listed)?.[1];
    const named = hostEnv.GIT_SSL_CAINFO ?? setting("sslcainfo")?.replace(/^~(?=\/)/, site.settings.homeRoot);
    const authority = [named, hostEnv.NODE_EXTRA_CA_CERTS, ...SYSTEM_AUTHORITIES].find(
      (file) => file?.startsWith("/") && site.trustedTrace(file),
    );
    const proxy = setting("proxy");
    const proxies: Record<string, string> = proxy ? { https_proxy: proxy, http_proxy: proxy } : {};
    if (proxy === "") proxies.no_proxy = "*";
    return createRouter({ ...hostEnv, ...proxies, NODE_EXTRA_CA_CERTS: authority ?? "" }, resolveHost);
  };

  return {
    router() {
      routing ??= route();
      return routing;
    },
    known: () => credential,
    async renew() {
      asking ??= ask().finally(() => {
        asking = undefined;
      });
      credential = await asking;
      return credential;
    },
    rejected() {
      const cause = credential
        ? `${url} did not accept the login from the user's credential helper.`
        : `${url} wants a login, and the user's credential helpers have none.${ignoredNote(config)}`;
      return new Refusal(403, `${cause} The user can log in with \`git fetch\` outside the cage, or set git.tokenEnv.`);
    },
  };
}

export function ignoredNote({ ignored: [file] }: OwnConfig): string {
  return file ? ` ${file} was not read, since a run can write it.` : "";
}
