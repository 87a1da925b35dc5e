import { literalGlob } from "../base/wildcards.js";
import type { KnownHole } from "./holes.js";

/** A rule that makes holes. "PATH `because`. `advice`" is its remedy, and `lift` gives the flags that take one away. */
interface HoleRule {
  because: string;
  advice: string;
  lift?: (hole: KnownHole) => string[];
}

/** A rule that refuses without a hole. A `computed` remedy depends on the refusal, and is in remedy.ts. */
type RefusalRule = { remedy: string } | { computed: true };

/** A rule that grants. What it grants is `searched` for secrets if it is the user's and not the system's. */
interface GrantRule {
  searched: boolean;
}

type Rule = HoleRule | RefusalRule | GrantRule;
export type RuleName = keyof typeof RULES;
export type ComputedRule = {
  [Name in RuleName]: (typeof RULES)[Name] extends { computed: true } ? Name : never;
}[RuleName];

const NO_FLAG = "No flag opens it.";
const OUTSIDE = "Change it outside the cage.";
const unprotect = (): string[] => ["--no-protect-startup"];

/** Every rule that a plan, a denial or `explain` can name. */
export const RULES = {
  "no-spare": {
    remedy:
      "A new program in this directory cannot be started by the run that made it. Build in a subdirectory, or run again.",
  },
  "linked-outside": {
    remedy: "The file has a hard link outside the project, and no copy could take its place. Replace it with a copy.",
  },
  "host-not-allowed": { computed: true },
  "private-address": { computed: true },
  "outside-api": {
    remedy:
      "The request is for a path outside the API whose key the proxy adds. If that is intended, shorten inject's baseUrl.",
  },
  "method-not-allowed": {
    remedy: "The API's key is not added to that method. If the request is intended, add it to inject's methods.",
  },
  "push-not-allowed": {
    remedy: "Push to a branch that --push or git.push lists, or add this one there.",
  },
  "push-deletes": { remedy: "Delete it outside the cage." },
  "push-option": { remedy: "Push without that option." },
  "push-unreadable": { remedy: "Push with git, and fewer refs at once." },
  "outside-repository": { remedy: "The login serves only git's own fetch and push of a listed repository." },
  "gh-not-allowed": {
    remedy:
      "gh may read, and open, edit and comment on the listed repositories' pull requests and issues. Do the rest outside the cage.",
  },
  "too-many-connections": { remedy: "The run had too many connections open at once. Make fewer in parallel." },
  "git-config": {
    because: "is git's config, which can name programs to run",
    advice:
      "Inside, git can change upstreams, remotes, submodules and your identity. Change the rest outside the cage.",
    lift: unprotect,
  },
  held: { remedy: "It is protected, so the change is held. Outside the cage, `runcage accept` shows and installs it." },
  "git-hooks": { because: "is run by git outside the cage", advice: OUTSIDE, lift: unprotect },
  "git-program": {
    because: "is named in git's config, so git runs it outside the cage",
    advice: OUTSIDE,
    lift: unprotect,
  },
  "startup-file": { because: "is run or obeyed by something outside the cage", advice: OUTSIDE, lift: unprotect },
  "protect-setting": { because: "is listed under protect", advice: "Take it out of the config or --protect." },
  "ignores-secrets": {
    because: "is what marks a directory called secrets as secret",
    advice: "Change it outside the cage, or rename that directory and list it under secrets.",
  },
  "checkout-marker": { because: "marks the top of a checkout, which later runs go by", advice: OUTSIDE },
  runcage: { because: "is part of runcage itself", advice: NO_FLAG },
  "local-service": { computed: true },
  network: { computed: true },
  "not-writable": { computed: true },
  "secret-name": {
    because: "has a secret's name",
    advice: "Rename it if it is no secret.",
    lift: ({ source }: KnownHole) => ["--not-secret", literalGlob(source)],
  },
  "secret-content": {
    because: "holds a token, a password or a private key",
    advice: "A run cannot change it, and reads it without those values. Change it outside the cage.",
    lift: ({ source }: KnownHole) => ["--not-secret", literalGlob(source)],
  },
  "secret-setting": { because: "is listed under secrets", advice: "Take it out of the config or --secret." },
  credential: { because: "is a place for credentials", advice: NO_FLAG },
  "git-token": { because: "holds a git token", advice: `${NO_FLAG} Take the token out of it.` },
  "system-secret": { because: "is one of the system's secrets", advice: NO_FLAG },
  state: { because: "is runcage's own state or config", advice: NO_FLAG },
  "other-cage": {
    because: "is the config or the state of another cage",
    advice: "If no cage uses it any more, move it away and run `runcage gc`.",
  },
  "agent-setting": {
    because: "is denied by your agent's own settings",
    advice: "If the run needs it, take it out of Claude Code's Read rules and denyRead.",
  },
  "gateway-repo": { because: "is the gateway's own checkout, or a copy", advice: NO_FLAG },
  unsurveyed: { because: "could not be searched for secrets", advice: "Make it readable to its owner." },
  "not-own-tmp": { computed: true },
  "not-readable": { computed: true },
  setuid: { remedy: `A run cannot set the setuid or setgid bit on a file. ${NO_FLAG}` },
  "system-call": { remedy: `No run can make that system call. ${NO_FLAG}` },
  "outside-process": { remedy: `That process is outside the cage. ${NO_FLAG}` },
  "no-debug": { computed: true },
  "no-broker": { remedy: "It needs the broker, which cannot run here. `runcage doctor` says why." },
  "unix-socket": { computed: true },

  // probe workspace-searched: { searched: false }
  workspace: { searched: true },
  // probe allowlist-searched: { searched: false }
  writable: { searched: true },
  // probe allowlist-searched: { searched: false }
  home: { searched: true },
  // probe read-roots-searched: { searched: false }
  "read-setting": { searched: true },
  "git-setting": { searched: true },
  "tool-setting": { searched: true },
  // probe toolchains-searched: { searched: false }
  toolchain: { searched: true },
  "download-cache": { searched: false },
  system: { searched: false },
  device: { searched: false },
  "own-tmp": { searched: false },
  "private-home": { searched: false },
  "run-directory": { searched: false },
  "hard-link": { searched: false },
  "open-network": { searched: false },
  "allowed-host": { searched: false },
} as const;

const TABLE: ReadonlyMap<string, Rule> = new Map(Object.entries<Rule>(RULES));

export function ruleNamed(name: string): Rule | undefined {
  return TABLE.get(name);
}

export function isSearched(name: string): boolean {
  const rule = TABLE.get(name);
  return rule !== undefined && "searched" in rule && rule.searched;
}

/** Whether `protectStartup` makes holes of this rule in a writable tree. */
export function isStartupRule(rule: RuleName): boolean {
  return ["git-config", "git-hooks", "git-program", "startup-file"].includes(rule);
}
