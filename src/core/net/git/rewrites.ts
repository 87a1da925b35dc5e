import { RUN_HEADER, type Forge } from "./forge.js";

/** What a forge allows in a repository's name. */
const NAME_CHARACTERS = [..."abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."];
/** The host and the path of a URL, or of git's scp-like `user@host:path`. A URL with a password is neither. */
const REMOTE_FORMS = [
  /^(?:https?|ssh|git\+ssh):\/\/(?:[\w.-]+@)?([\w.-]+)(?::\d+)?\/([\w.~%/-]+)$/,
  /^(?:[\w.-]+@)?([\w.-]+):\/?([\w.~%-][\w.~%/-]*)$/,
];

/**
 * The git config that leads each repository's URLs to the proxy at `origin`. `remotes` are the URLs that the workspace
 * uses, which may name the repository with another user or ssh port than the usual ones.
 *
 * git replaces the longest `insteadOf` that a URL starts with, so one for `app` would take `app-two` along. Each name
 * that is one character longer is therefore rewritten to itself.
 */
export function gitRewrites({ repositories, password }: Forge, origin: string, remotes: string[]): string {
  const rewrites = new Map<string, string>();
  for (const { url, localPath } of repositories) {
    for (const spelling of spellingsOf(url, remotes)) {
      for (const character of NAME_CHARACTERS) {
        const longer = spelling + character;
        // probe git-neighbours-kept: false
        if (!rewrites.has(longer)) rewrites.set(longer, longer);
      }
      rewrites.set(spelling, origin + localPath);
    }
  }
  const sections = [...rewrites].map(([from, to]) => `[url "${to}"]\n\tinsteadOf = "${from}"\n`);
  return `[http "${origin}/"]\n\textraHeader = "${RUN_HEADER}: ${password}"\n\tproxy = ""\n${sections.join("")}`;
}

function spellingsOf(url: string, remotes: string[]): string[] {
  const { hostname, pathname } = new URL(url);
  const path = withoutEnding(pathname.slice(1));
  const usual = [url, `git@${hostname}:${path}`, `ssh://git@${hostname}/${path}`];
  const used = remotes.filter((remote) => {
    const [, host, remotePath = ""] = REMOTE_FORMS.map((form) => form.exec(remote)).find(Boolean) ?? [];
    // Another web port is another server, but ssh has a port of its own anyway.
    const isElsewhere =
      /^https?:/.test(remote) && (!URL.canParse(remote) || new URL(remote).port !== new URL(url).port);
    return host?.toLowerCase() === hostname && withoutEnding(remotePath) === path && !isElsewhere;
  });
  return [...new Set([...usual, ...used.slice(0, 4)].map(withoutEnding))].flatMap((bare) => [bare, `${bare}.git`]);
}

function withoutEnding(url: string): string {
  return url.replace(/(\.git)?\/?$/, "");
}
