export default [
  {
    guarantee: "Under the home root, only the workspace, the allowlist and the run's own directories are writable.",
    mechanism: "Landlock allows writing beneath those grants alone.",
    limit: "Within them, whatever is no hole can be changed or deleted.",
    probes: {
      "home-read-only": {
        edits: [["src/core/policy/grants.ts", 'grant(homeRoot, "read", "home")', 'grant(homeRoot, "write", "home")']],
        test: [
          "test/core/policy/startup-home.test.js",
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
      "entry-canonical": {
        edits: [["src/core/policy/allowlist.ts", "canonical === path", "true"]],
        test: ["test/core/policy/allowlist.test.js", "an entry that is not canonical is refused by name"],
        failure: /is not refused for that/,
      },
      "entry-below-home": {
        edits: [["src/core/policy/allowlist.ts", "!isBelow(path, homeRoot)", "false"]],
        test: ["test/core/policy/allowlist.test.js", "an entry that is not below the home root is refused by name"],
        failure: /is not refused for that/,
      },
      "entry-not-hidden": {
        edits: [["src/core/policy/allowlist.ts", "if (hidden)", "if (false)"]],
        test: ["test/core/policy/allowlist.test.js", "an entry that has a hidden component is refused by name"],
        failure: /is not refused for that/,
      },
      "entry-exists": {
        edits: [["src/core/policy/allowlist.ts", "if (!stats) return", "if (!stats) return undefined;"]],
        test: ["test/core/policy/allowlist.test.js", "an entry that is missing is refused by name"],
        failure: /is not refused for that/,
      },
      "entry-is-directory": {
        edits: [["src/core/policy/allowlist.ts", "stats.isDirectory()", "true"]],
        test: ["test/core/policy/allowlist.test.js", "an entry that is a file is refused by name"],
        failure: /is not refused for that/,
      },
      "entry-no-symlink": {
        edits: [["src/core/policy/allowlist.ts", "if (links[0])", "if (false)"]],
        test: ["test/core/policy/allowlist.test.js", "an entry that goes through a symlink is refused by name"],
        failure: /is not refused for that/,
      },
    },
  },
  {
    guarantee: "An allowlist entry lies in no closed or protected area, and does not overlap `workspaceRoot`.",
    mechanism: "It is compared with the holes that are known by place, and again with those that the walk finds.",
    limit:
      "`check` does not walk, so an entry inside a directory with a secret's name is refused only by a run or by `plan`.",
    probes: {
      "entry-not-closed": {
        edits: [
          [
            "src/core/policy/allowlist.ts",
            "holes.around(path);",
            '[holes.around(path)].find((each) => each?.kind !== "secret");',
          ],
        ],
        test: ["test/core/policy/allowlist.test.js", "an entry that lies in a closed area is refused by name"],
        failure: /is not refused for that/,
      },
      "entry-not-protected": {
        edits: [["src/core/policy/allowlist.ts", "return hole &&", "return undefined &&"]],
        test: ["test/core/policy/allowlist.test.js", "an entry that lies in a start-up directory is refused by name"],
        failure: /is not refused for that/,
      },
      "entry-apart-from-runs": {
        edits: [
          ["src/core/policy/allowlist.ts", "isWithin(workspaceRoot, path) || isWithin(path, workspaceRoot)", "false"],
        ],
        test: ["test/core/policy/allowlist.test.js", "an entry that overlaps workspaceRoot is refused by name"],
        failure: /is not refused for that/,
      },
    },
  },
  {
    guarantee: "The allowlist is checked by `check`, when the cage is created, and again for every run.",
    mechanism: "All three share one survey, which is made afresh each time.",
    limit: "A run in progress keeps the directories that it was given, wherever they move.",
    probes: {
      "allowlist-checked-at-creation": {
        edits: [["src/cage.ts", "...forPaths,"]],
        test: ["test/core/policy/allowlist.test.js", "a bad entry is found by the check and when the cage is created"],
        failure: /instead of rejecting/,
      },
      "allowlist-checked-each-run": {
        edits: [
          ["src/core/run/steps/survey.ts", "throwProblems(areas.problems);"],
          ["src/core/policy/policy.ts", "throwProblems(areas.problems);"],
        ],
        test: [
          "test/core/policy/startup-home.test.js",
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
        edits: [["src/core/config/settings.ts", "entries.length === 0 || traits.runsTools", "true"]],
        test: ["test/core/config/settings.test.js", "the text profile takes no write allowlist"],
        failure: /expected function to throw an error, but it didn't/,
      },
      "text-allowlist-planner": {
        edits: [["src/core/policy/allowlist.ts", "!settings.traits.runsTools", "false"]],
        test: [
          "test/core/policy/allowlist.test.js",
          "the planner refuses an allowlist in text even if the config let it pass",
        ],
        failure: /writable in text/,
      },
    },
  },
  {
    guarantee: "A workspace that is the home root or above it, a system directory, closed or not writable is refused.",
    mechanism: "It is checked with the allowlist, by its real path (`WORKSPACE_INVALID`).",
    limit: "Any other directory is taken as given, however much it holds.",
    probes: {
      "workspace-not-home": {
        edits: [["src/core/config/too-wide.ts", "isWithin(homeRoot, path)", "false"]],
        test: ["test/core/policy/workspace.test.js", "a workspace that is the home root or above it is refused"],
        failure: /is not refused for that/,
      },
      "workspace-not-system": {
        edits: [["src/core/config/too-wide.ts", "exact.includes(path) || isWithinAny(path, beneath)", "false"]],
        test: ["test/core/policy/workspace.test.js", "a workspace that is a system directory is refused"],
        failure: /is not refused for that/,
      },
      "workspace-not-closed": {
        edits: [["src/core/policy/workspace.ts", "holes.around(path)", "undefined"]],
        test: ["test/core/policy/workspace.test.js", "a workspace that lies in a closed area is refused"],
        failure: /is not refused for that/,
      },
      "workspace-writable": {
        edits: [["src/core/policy/workspace.ts", "return usable", "return true"]],
        test: ["test/core/policy/workspace.test.js", "a workspace that cannot be written is refused"],
        failure: /is not refused for that/,
      },
    },
  },
];
