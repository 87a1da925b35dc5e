/** A repository's URL, taken apart. */
export interface Remote {
  /** As it was written, less a login in an http URL and a slash at its end. */
  url: string;
  transport: "http" | "ssh";
  /** In lower case, and without brackets. For ssh it may be an alias. */
  host: string;
  /** Undefined for the usual one, which for ssh is whatever the user's ssh config says. */
  port: number | undefined;
  /** As the server is told it. Over ssh it may be relative to the user's home. */
  path: string;
  /** What git gives to ssh: `USER@HOST`, or the host alone. */
  destination: string;
}

// Neither a user, a host nor a path may start with a dash, or a program would take it for an option.
const USER = String.raw`(?:(\w[\w.+@-]*)@)?`;
const HOST = String.raw`(\w[\w.-]*|\[[\da-f:.]+\])`;
const SSH_URL = new RegExp(String.raw`^(?:ssh|git\+ssh|ssh\+git)://${USER}${HOST}(?::(\d{1,5}))?(/.*)$`, "i");
const SCP_LIKE = new RegExp(String.raw`^${USER}${HOST}():(?!//)(.*)$`, "i");
const PATH = /^(?!-)\/?[\w.~%+@-]+(\/[\w.~%+@-]+)*$/;

/** Undefined unless it names one repository over http, https or ssh. */
export function parseRemote(text: string): Remote | undefined {
  const url = text.replace(/\/+$/, "");
  const remote = /^https?:\/\//i.test(url) ? parseWebUrl(url) : parseSshUrl(url);
  return remote && PATH.test(remote.path) && (remote.port ?? 1) <= 65_535 && remote.port !== 0 ? remote : undefined;
}

/** The repository's path as forges show it, such as `firm/app`. */
export function repositoryName({ path }: Pick<Remote, "path">): string {
  return withoutEnding(path).replace(/^\//, "");
}

/** Another web port is another server, but ssh has a port of its own anyway. */
export function isSameRepository(one: Remote, other: Remote): boolean {
  const isElsewhere = one.transport === "http" && other.transport === "http" && one.port !== other.port;
  return one.host === other.host && repositoryName(one) === repositoryName(other) && !isElsewhere;
}

export function withoutEnding(url: string): string {
  return url.replace(/(\.git)?\/?$/, "");
}

function parseWebUrl(text: string): Remote | undefined {
  if (!URL.canParse(text)) return undefined;
  const { origin, hostname, port, pathname: path, search, hash } = new URL(text);
  if (search || hash || !/^[\w.:/[\]-]+$/.test(origin)) return undefined;
  const host = withoutBrackets(hostname);
  return {
    url: origin + path,
    transport: "http",
    host,
    port: port ? Number(port) : undefined,
    path,
    destination: host,
  };
}

function parseSshUrl(url: string): Remote | undefined {
  const [, user, written, port, path = ""] = SSH_URL.exec(url) ?? SCP_LIKE.exec(url) ?? [];
  // git decodes a URL's path and not an scp-like one. No forge needs that over ssh.
  if (written === undefined || path.includes("%")) return undefined;
  const host = withoutBrackets(written);
  return {
    url,
    transport: "ssh",
    host: host.toLowerCase(),
    port: port ? Number(port) : undefined,
    path: url.includes("://") ? path.replace(/^\/~/, "~") : path,
    destination: user ? `${user}@${host}` : host,
  };
}

export function withoutBrackets(host: string): string {
  return host.replace(/[[\]]/g, "");
}
