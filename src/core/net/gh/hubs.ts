import { parseRemote, repositoryName } from "../../config/git-url.js";
import { bracketed } from "../../config/hosts.js";
import type { Repository, Surroundings } from "../git/repository.js";
import { credentialFor, type Credential } from "../keyed.js";
import type { Router } from "../router.js";
import { parseUrl, Refusal, type Target } from "../target.js";

/** A repository with `gh`, and the GitHub server that has it. */
export interface Hub {
  /** What gh calls the server, such as `github.com`. */
  host: string;
  /** `OWNER/NAME`. */
  name: string;
  /** Whether gh can tell both from the remote. It cannot read the ssh config that explains an alias. */
  isPlain: boolean;
  api: Target;
  /** What the paths of REST start with, without a slash at its end. */
  restPath: string;
  graphqlPath: string;
  router(): Promise<Router>;
  credential(): Promise<Credential>;
  /** For when the server has not accepted it. The next request looks for a login again. */
  rejected(): Refusal;
}

export function prepareHubs(repositories: Repository[], around: Surroundings): Promise<Hub[]> {
  return Promise.all(repositories.filter(({ gh }) => gh).map((repository) => prepareHub(repository, around)));
}

async function prepareHub({ url, tokenEnv, ways }: Repository, { site, programs, router }: Surroundings): Promise<Hub> {
  const listed = parseRemote(url);
  const remote = listed?.transport === "http" ? listed : ways.fetch.remote;
  const isWeb = remote.transport === "http";
  // If ssh cannot be asked, git says why at its first use.
  const named = isWeb ? remote.host : await ways.fetch.ssh?.hostName().catch(() => undefined);
  const host = (named ?? remote.host).toLowerCase().replace(/^(ssh|www)\.github\.com$/, "github.com");
  const hasApiHost = host === "github.com" || host.endsWith(".ghe.com");
  const webOrigin = isWeb ? new URL(remote.url).origin : `https://${bracketed(host)}`;
  const origin = hasApiHost ? `https://api.${host}` : webOrigin;
  const login = `gh auth login --hostname ${host}`;

  const findToken = async (): Promise<Credential> => {
    const printed = tokenEnv
      ? site.settings.hostEnv[tokenEnv]?.replace(/^.*:/, "")
      : await programs.output("The user's gh", ["gh", "auth", "token", "--hostname", host]);
    const key = printed?.trim() ?? "";
    if (/^[!-~]+$/.test(key)) return credentialFor(origin, { header: "authorization", scheme: "token", key });
    throw new Refusal(
      403,
      `The user's gh is not logged in to ${host}. The user can run \`${login}\` outside the cage.`,
    );
  };
  let finding: Promise<Credential> | undefined;
  return {
    host,
    name: repositoryName(remote),
    isPlain: host === ways.fetch.remote.host,
    api: parseUrl(origin).target,
    restPath: hasApiHost ? "" : "/api/v3",
    graphqlPath: hasApiHost ? "/graphql" : "/api/graphql",
    router: async () => ways.fetch.login?.router() ?? router,
    credential() {
      finding ??= findToken().catch((error: unknown) => {
        finding = undefined;
        throw error;
      });
      return finding;
    },
    rejected() {
      finding = undefined;
      const remedy = tokenEnv ? `check ${tokenEnv}` : `run \`${login}\``;
      return new Refusal(403, `${host} did not accept the token. The user can ${remedy} outside the cage.`);
    },
  };
}
