import type { GitRepository } from "../../contract/settings.js";
import { makeToken } from "../credentials.js";
import { credentialFor, type Credential } from "../keyed.js";
import { parseUrl, type Target } from "../target.js";
import type { BranchListener } from "./branches.js";

/** Carries `Forge.password`. In a URL it would be on git's command line, where any local user could read it. */
export const RUN_HEADER = "x-runcage-git";

/** A repository of the `git` setting, with its token. */
export type GitAccess = GitRepository & { token: string };

export interface Repository extends GitRepository {
  target: Target;
  /** On the server, without a slash at its end. */
  path: string;
  /** On the proxy. */
  localPath: string;
  credential: Credential;
}

/** The proxy as the run's git sees it: a server that has these repositories. */
export interface Forge {
  repositories: Repository[];
  /** Keeps other runs and other local users out. */
  password: string;
  /** Told of each list of branches that the forge gives for a fetch. */
  listeners: BranchListener[];
}

export function prepareForge(accesses: GitAccess[]): Forge {
  const repositories = accesses.map(({ token, ...setting }) => {
    const { origin, host, pathname } = new URL(setting.url);
    const path = pathname.replace(/\/+$/, "");
    const credential = credentialFor(origin, { header: "authorization", scheme: "basic", key: token });
    const localPath = `/${host.replace(/[[\]]/g, "")}${path.replace(/\.git$/, "")}.git`;
    return { ...setting, target: parseUrl(origin).target, path, localPath, credential };
  });
  return { repositories, password: makeToken(), listeners: [] };
}
