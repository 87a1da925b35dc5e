const INHERIT = "src/policy/inherit";
const git = (title) => ["test/inherit/git.test.js", title];
const registries = (title) => ["test/inherit/registries.test.js", title];
const CREDENTIALS = git("no credential is carried, and the user hears of what git will miss");

export default [
  {
    guarantee: "The user's git and registry settings are carried without credentials.",
    mechanism: "An allowlist of keys; logins are taken out of URLs, and a command that may hold a token is left out.",
    limit: "A short password in an alias, with nothing to mark it, is not recognised. Hooks are readable as they are.",
    probes: {
      "inherit-git-allowlist": {
        edits: [[`${INHERIT}/git-settings.ts`, "!isAlways(key) && !isCarried(key)", "false"]],
        test: CREDENTIALS,
        failure: /not to contain 'MADE-UP-SECRET'/,
      },
      "inherit-git-commands": {
        edits: [[`${INHERIT}/git-settings.ts`, "commandMayHoldCredential(value.slice(start.length))", "false"]],
        test: CREDENTIALS,
        failure: /not to contain 'MADE-UP-SECRET'/,
      },
      "inherit-registry-addresses": {
        edits: [[`${INHERIT}/registries.ts`, "isUsable(address) ? address : NOWHERE", "address"]],
        test: registries(
          "an address that ends in aB3dE5fG7hI9jK1lM3nO5pQ7 leads nowhere, and not to the public registry",
        ),
        failure: /aB3d/,
      },
    },
  },
  {
    guarantee: "Carrying settings opens no closed file, and nothing that a run wrote decides what is opened.",
    mechanism: "Each source is judged by its real path, and a copy goes into the kept HOME without following a link.",
    probes: {
      "inherit-git-trusted": {
        edits: [[`${INHERIT}/git-sources.ts`, "above.every((source) => source.trusted) && "]],
        test: git("a config that a run could have written gives the identity and opens nothing"),
        failure: /buy milk/,
      },
      "inherit-git-closed": {
        edits: [[`${INHERIT}/git.ts`, "isClosed(holes, real) || "]],
        test: git("a closed file is not copied in by an include or as an ignore file"),
        failure: /not to contain 'MADE-UP-SECRET'/,
      },
      "inherit-home-pinned": {
        edits: [["src/changes/snapshot/pinned.ts", "O_PATH | constants.O_NOFOLLOW | flags", "O_PATH | flags"]],
        test: registries("a link that a run leaves in its HOME leads no copy elsewhere, and brings nothing in"),
        failure: /pip\.conf/,
      },
    },
  },
  {
    guarantee: "A commit that would have been signed outside is reported as unsigned.",
    mechanism: "After the run, a caged git says whether signing applies, and lists the new commits and tags.",
    probes: {
      "inherit-unsigned-told": {
        edits: [["src/changes/planted/git-unsigned.ts", "[...entriesIn(users), ...own]", "entriesIn(users)"]],
        test: [
          "test/inherit/signing.test.js",
          "with signing set by --local, a commit succeeds and is said to be unsigned",
        ],
        failure: /expected '' to contain 'commit/,
      },
    },
  },
];
