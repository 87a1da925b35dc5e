import { statSync } from "node:fs";
import { dirname, relative } from "node:path";
import { type CageConfig, type Denial, directoriesOf, fsPath } from "../index.js";

type Advice = string | ((denial: Denial, config: CageConfig, source: string) => string);

const NO_FLAG = "No flag opens it.";
const STARTUP = "Change it outside the cage; in a writable tree, --no-protect-startup allows it.";

/** Why each rule refuses and what would allow it, the likeliest cause of a failure first. */
const ADVICE = new Map<string, Advice>([
  ["no-spare", "The cage ran out of spare files to run new programs from. Build in a subdirectory, or run again."],
  ["host-not-allowed", ({ target }) => `This host is not listed. Allow it with --allow-host ${quoted(target)}`],
  [
    "private-address",
    ({ target }) =>
      `The name leads to a private address. Allow that too with --allow-host ${quoted(/\((.*)\)$/.exec(target)?.[1] ?? target)}`,
  ],
  ["outside-api", "The request left the API whose key the proxy adds. If it is meant, shorten inject's baseUrl."],
  ["too-many-connections", "The run had too many connections open at once. Make fewer in parallel."],
  [
    "git-config",
    "Git's config can name programs to run. `git push -u`, `git remote add`, `git config` and `git submodule init` " +
      "must be run outside the cage, or with --no-protect-startup.",
  ],
  ["git-hooks", `Git would run a hook outside the cage later. ${STARTUP}`],
  ["startup-file", `Something outside the cage would run this file later. ${STARTUP}`],
  ["protect-setting", "It is listed under protect. Take it out of the config or --protect."],
  ["runcage", `It is part of runcage itself. ${NO_FLAG}`],
  ["local-service", ({ target }) => `It is a service outside the cage. Allow it with --allow-host ${quoted(target)}`],
  ["network", networkAdvice],
  ["not-writable", writeAdvice],
  ["secret-name", secretAdvice],
  ["secret-setting", "It is listed under secrets. Take it out of the config or --secret."],
  ["credential", `It is a credential. ${NO_FLAG}`],
  ["git-token", `It holds a git token. ${NO_FLAG} Take the token out of it.`],
  ["system-secret", `It is one of the system's secrets. ${NO_FLAG}`],
  ["state", `It is runcage's own state or config. ${NO_FLAG}`],
  ["gateway-repo", `It is the gateway's own checkout, or a copy. ${NO_FLAG}`],
  ["unsurveyed", "It could not be searched for secrets. Make it readable to its owner."],
  ["not-own-tmp", "In /tmp and /dev/shm a run reaches only what it made. Use $TMPDIR, or --read PATH to read a file."],
  ["not-readable", ({ target }) => `It is outside what may be read. Allow it with --read ${quoted(target)}`],
  ["setuid", `A run cannot set the setuid or setgid bit on a file. ${NO_FLAG}`],
  ["outside-process", `That process is outside the cage. ${NO_FLAG}`],
  ["unix-socket", "A run reaches only sockets that it bound itself, and those only with --unix-sockets own."],
]);

// The C library tries these for every look-up of a user or a host, and does without them.
const ROUTINE = /^\/(var\/)?run\/(nscd|systemd\/(userdb|resolve))\/|^\/dev\/log$/;

/** For each denial worth showing, what was refused and, unless the one before said the same, why and what to do. */
export function describeDenials(
  denials: Denial[],
  config: CageConfig,
  sources = new Map<string, string>(),
): string[][] {
  const rules = [...ADVICE.keys()];
  const seen = new Map<string, number>();
  const ranked = denials
    .filter(({ target }) => !ROUTINE.test(target))
    .map((denial) => {
      // Each rule's first denial comes before any rule's third, so that one noisy rule cannot hide the others.
      const before = seen.get(denial.rule) ?? 0;
      seen.set(denial.rule, before + 1);
      return { denial, rank: (before < 2 ? 0 : 100) + (rules.includes(denial.rule) ? rules.indexOf(denial.rule) : 99) };
    })
    .sort((one, other) => one.rank - other.rank);
  let previous = "";
  return ranked.map(({ denial }) => {
    const advice = ADVICE.get(denial.rule) ?? "`runcage explain` says which rule decides on a path.";
    const text =
      typeof advice === "string" ? advice : advice(denial, config, sources.get(denial.target) ?? denial.target);
    const lines = [`${denial.operation} ${denial.target} (${denial.rule})`, ...(text === previous ? [] : [text])];
    previous = text;
    return lines;
  });
}

function secretAdvice({ target }: Denial, _: CageConfig, source: string): string {
  const cause = source === target ? "It has a secret's name" : `It belongs to ${source}, which has a secret's name`;
  return `${cause}. If it is none: --not-secret ${quoted(literalGlob(source))}`;
}

function networkAdvice(_: Denial, { network, agent }: CageConfig): string {
  return typeof network === "object" || agent
    ? "Only the proxy in HTTPS_PROXY leads out, and this went around it. Point the program at it, or use --net open"
    : "The network is closed. Allow a host with --allow-host HOST[:PORT], or all with --net open";
}

/** Offers `--write` only where the allowlist could take the directory. */
function writeAdvice({ target }: Denial, config: CageConfig): string {
  if (config.profile === "text") return "The text profile writes only to its workspace. Use --profile tools.";
  const directory = nearestDirectory(target);
  const below = relative(directoriesOf(config).homeRoot, directory);
  if (below === "" || below.split("/").some((name) => name.startsWith("."))) {
    return "It is outside what may be written, and --write takes only directories below your home that are not hidden.";
  }
  return `It is outside what may be written. Allow it with --write ${quoted(directory)}`;
}

function nearestDirectory(path: string): string {
  try {
    if (statSync(fsPath(path)).isDirectory()) return path;
  } catch {
    // It does not exist yet, so its parent decides.
  }
  return dirname(path) === path ? path : nearestDirectory(dirname(path));
}

function literalGlob(path: string): string {
  return path.replace(/[\\*?[\]{}()!+@|]/g, "\\$&");
}

/** The run chose this text, and the user may paste it into a shell. */
function quoted(text: string): string {
  return /^[\w./:@+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
