// The settings that a run may change in a repository's config. None makes git run a program or read another file.
export interface ValueContext {
  isUrl(value: string): boolean;
  /** Any other word in a remote's place would be taken for a directory. */
  isRemote(name: string): boolean;
}

type ValueRule = (value: string, context: ValueContext) => boolean;

const SWITCH = "true|false|yes|no|on|off|1|0";
const REF = String.raw`[^\s:\\^~?[-][^\s:\\^~?[]*`;
const matches = (pattern: string): ValueRule => {
  const whole = new RegExp(`^(?:${pattern})$`);
  return (value) => whole.test(value);
};
const isSwitch = matches(SWITCH);
const isRebase = matches(`${SWITCH}|merges`);
const isText = matches(".*");
const isUrl: ValueRule = (value, context) => context.isUrl(value);
const isRemote: ValueRule = (value, context) => value === "." || context.isRemote(value) || context.isUrl(value);

/** `*` stands for the subsection. */
export const ALLOWED_KEYS: ReadonlyMap<string, ValueRule> = new Map(
  Object.entries<ValueRule>({
    "user.name": isText,
    "user.email": isText,
    "branch.*.remote": isRemote,
    "branch.*.pushremote": isRemote,
    "branch.*.merge": matches(REF),
    "branch.*.rebase": isRebase,
    "branch.*.description": matches("[^]*"),
    "remote.pushdefault": isRemote,
    "remote.*.url": isUrl,
    "remote.*.pushurl": isUrl,
    // A fetch into any other place could move the user's own branches, or bring replace refs.
    "remote.*.fetch": matches(String.raw`\+?refs/${REF}:refs/(?:remotes|tags)/(?!.*\.\.)${REF}`),
    "remote.*.tagopt": matches("--tags|--no-tags"),
    "remote.*.prune": isSwitch,
    "remote.*.gh-resolved": matches(String.raw`[\w./-]+`),
    "remote.*.promisor": isSwitch,
    "remote.*.partialclonefilter": matches(String.raw`[\w:=+%]+`),
    "submodule.active": matches(String.raw`\.`),
    "submodule.*.url": isUrl,
    "submodule.*.active": isSwitch,
    "submodule.*.update": matches("checkout|rebase|merge|none"),
    "submodule.*.branch": matches(REF),
    "pull.rebase": isRebase,
    "pull.ff": matches(`${SWITCH}|only`),
    "push.default": matches("nothing|current|upstream|simple"),
    "push.autosetupremote": isSwitch,
    "fetch.prune": isSwitch,
    "core.sparsecheckout": isSwitch,
    "core.sparsecheckoutcone": isSwitch,
    "core.splitindex": isSwitch,
    "index.sparse": isSwitch,
    "lfs.repositoryformatversion": matches("0"),
    "lfs.*.access": matches("basic"),
    "lfs.*.locksverify": isSwitch,
  }),
);

/** What git turns on when it first needs it. Turning one off would hide settings or worktrees of the user's. */
export const ONE_WAY_KEYS: ReadonlyMap<string, ValueRule> = new Map(
  Object.entries<ValueRule>({
    "core.repositoryformatversion": matches("1"),
    "extensions.worktreeconfig": matches("true"),
    "extensions.relativeworktrees": matches("true"),
  }),
);

/** What `git init` writes. In a repository that was there before the run, these would change how git sees it. */
export const KEYS_OF_A_NEW_REPOSITORY: ReadonlyMap<string, ValueRule> = new Map(
  Object.entries<ValueRule>({
    "core.repositoryformatversion": matches("0|1"),
    "core.bare": matches("false"),
    "core.filemode": isSwitch,
    "core.logallrefupdates": isSwitch,
    "core.ignorecase": isSwitch,
    "core.symlinks": isSwitch,
    "extensions.objectformat": matches("sha1|sha256"),
    "extensions.refstorage": matches("files|reftable"),
  }),
);
