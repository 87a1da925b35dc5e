const ALLOWLIST = "src/policy/allowlist.ts";
const test = (title) => ["test/policy/allowlist.test.js", title];
const NOT_REFUSED = /is not refused for that/;
const entry = (fault, text, replacement) => ({
  edits: [[ALLOWLIST, text, replacement]],
  test: test(`an entry that ${fault} is refused by name`),
  failure: NOT_REFUSED,
});
const TOO_WIDE = "src/config/too-wide.ts";
const workspace = (fault, text, replacement, file = "src/policy/workspace.ts") => ({
  edits: [[file, text, replacement]],
  test: ["test/policy/workspace.test.js", `a workspace that ${fault} is refused`],
  failure: NOT_REFUSED,
});

export default [
  {
    guarantee: "Under the home root, only the workspace, the allowlist and the run's own directories are writable.",
    mechanism: "Landlock allows writing beneath those grants alone.",
    limit: "Within them, whatever is no hole can be changed or deleted.",
    probes: {
      "home-read-only": {
        edits: [["src/policy/grants.ts", 'grant(homeRoot, "read", "home")', 'grant(homeRoot, "write", "home")']],
        test: [
          "test/enforcement/startup-home.test.js",
          "with protectStartup true and no allowlist, nothing in the home is writable",
        ],
        failure: /todo\.txt can be written/,
      },
    },
  },
  {
    guarantee:
      "An allowlist entry is a canonical path to an existing directory below the home root, with no hidden or linked component.",
    mechanism:
      "Each rule is checked in turn, and the message names entry, rule and remedy (`WRITE_ALLOWLIST_INVALID`).",
    limit: "A directory outside the home root cannot be listed without moving `homeRoot`.",
    probes: {
      "entry-canonical": entry("is not canonical", "canonical === path", "true"),
      "entry-below-home": entry("is not below the home root", "!isBelow(path, homeRoot)", "false"),
      "entry-not-hidden": entry("has a hidden component", "if (hidden)", "if (false)"),
      "entry-exists": entry("is missing", "if (!stats) return", "if (!stats) return undefined;"),
      "entry-is-directory": entry("is a file", "stats.isDirectory()", "true"),
      "entry-no-symlink": entry("goes through a symlink", "if (links[0])", "if (false)"),
    },
  },
  {
    guarantee: "An allowlist entry lies in no closed or protected area, and does not overlap `workspaceRoot`.",
    mechanism: "It is compared with the holes that are known by place, and again with those that the walk finds.",
    limit:
      "`check` does not walk, so an entry inside a directory with a secret's name is refused only by a run or by `plan`.",
    probes: {
      "entry-not-closed": entry(
        "lies in a closed area",
        "holes.around(path);",
        '[holes.around(path)].find((each) => each?.kind !== "secret");',
      ),
      "entry-not-protected": entry("lies in a start-up directory", "return hole &&", "return undefined &&"),
      "entry-apart-from-runs": entry(
        "overlaps workspaceRoot",
        "isWithin(workspaceRoot, path) || isWithin(path, workspaceRoot)",
        "false",
      ),
    },
  },
  {
    guarantee: "The allowlist is checked by `check`, when the cage is created, and again for every run.",
    mechanism: "All three share one survey, which is made afresh each time.",
    limit: "A run in progress keeps the directories that it was given, wherever they move.",
    probes: {
      "allowlist-checked-at-creation": {
        edits: [["src/cage.ts", "...forPaths,"]],
        test: test("a bad entry is found by the check and when the cage is created"),
        failure: /instead of rejecting/,
      },
      "allowlist-checked-each-run": {
        edits: [
          ["src/run/steps/survey.ts", "throwProblems(areas.problems);"],
          ["src/policy/policy.ts", "throwProblems(areas.problems);"],
        ],
        test: [
          "test/enforcement/startup-home.test.js",
          "an allowlist entry is writable and its neighbours are not, and it is checked again for every run",
        ],
        failure: /instead of rejecting/,
      },
    },
  },
  {
    guarantee: "The `text` profile takes no allowlist.",
    mechanism: "The config refuses it, and the planner again.",
    limit: "The run can still write its own workspace, `HOME` and `TMPDIR`, which go when it ends.",
    probes: {
      "text-allowlist-config": {
        edits: [["src/config/settings.ts", "entries.length === 0 || traits.runsTools", "true"]],
        test: ["test/config/settings.test.js", "the text profile takes no write allowlist"],
        failure: /expected function to throw an error, but it didn't/,
      },
      "text-allowlist-planner": {
        edits: [[ALLOWLIST, "!settings.traits.runsTools", "false"]],
        test: test("the planner refuses an allowlist in text even if the config let it pass"),
        failure: /writable in text/,
      },
    },
  },
  {
    guarantee: "A workspace that is the home root or above it, a system directory, closed or not writable is refused.",
    mechanism: "It is checked with the allowlist, by its real path (`WORKSPACE_INVALID`).",
    limit: "Any other directory is taken as given, however much it holds.",
    probes: {
      "workspace-not-home": workspace("is the home root or above it", "isWithin(homeRoot, path)", "false", TOO_WIDE),
      "workspace-not-system": workspace(
        "is a system directory",
        "exact.includes(path) || isWithinAny(path, beneath)",
        "false",
        TOO_WIDE,
      ),
      "workspace-not-closed": workspace("lies in a closed area", "holes.around(path)", "undefined"),
      "workspace-writable": workspace("cannot be written", "return usable", "return true"),
    },
  },
];
