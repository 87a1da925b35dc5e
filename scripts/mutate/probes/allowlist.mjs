export default [
  {
    guarantee: "The broker opens no new file in a `read` entry that holds the home root or runcage's own places.",
    mechanism: "Such an entry keeps the rules that its files got at the start.",
    limit: "In any other `read` entry, a new file is judged as one in the workspace is.",
    probes: {
      "read-entry-apart-from-state": {
        test: [
          "test/native/named-refusals.test.js",
          "a read directory around the state is not served, so what is new in it stays closed",
        ],
        failure: /denials/,
      },
    },
  },
  {
    guarantee: "A further workspace is held to the first one's rules, and exists only in the `project` profile.",
    mechanism: "Each entry of `addDirs` is checked at every start (`WORKSPACE_INVALID`).",
    limit:
      "A symlink on the way to it is followed, unless it lies in a writable tree or directly in a temporary directory.",
    probes: {
      "added-not-too-wide": {
        test: ["test/core/policy/added.test.js", "a further workspace that is the home root is refused by name"],
        failure: /it was taken/,
      },
      "added-link-untrusted": {
        test: [
          "test/core/policy/added.test.js",
          "a link that a run could have left does not choose a further workspace",
        ],
        failure: /it was taken/,
      },
      "added-for-project-only": {
        test: ["test/core/policy/added.test.js", "only the project profile takes further workspaces"],
        failure: /it was taken/,
      },
    },
  },
  {
    guarantee: "Under the home root, only the workspace, the allowlist and the run's own directories are writable.",
    mechanism: "Landlock allows writing beneath those grants alone.",
    limit: "Within them, whatever is no hole can be changed or deleted.",
    probes: {
      "home-read-only": {
        test: [
          "test/core/policy/startup/home.test.js",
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
        test: ["test/core/policy/allowlist.test.js", "an entry that is not canonical is refused by name"],
        failure: /is not refused for that/,
      },
      "entry-below-home": {
        test: ["test/core/policy/allowlist.test.js", "an entry that is not below the home root is refused by name"],
        failure: /is not refused for that/,
      },
      "entry-not-hidden": {
        test: ["test/core/policy/allowlist.test.js", "an entry that has a hidden component is refused by name"],
        failure: /is not refused for that/,
      },
      "entry-exists": {
        test: ["test/core/policy/allowlist.test.js", "an entry that is missing is refused by name"],
        failure: /is not refused for that/,
      },
      "entry-is-directory": {
        test: ["test/core/policy/allowlist.test.js", "an entry that is a file is refused by name"],
        failure: /is not refused for that/,
      },
      "entry-no-symlink": {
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
        test: ["test/core/policy/allowlist.test.js", "an entry that lies in a closed area is refused by name"],
        failure: /is not refused for that/,
      },
      "entry-not-protected": {
        test: ["test/core/policy/allowlist.test.js", "an entry that lies in a start-up directory is refused by name"],
        failure: /is not refused for that/,
      },
      "entry-apart-from-runs": {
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
        test: ["test/core/policy/allowlist.test.js", "a bad entry is found by the check and when the cage is created"],
        failure: /instead of rejecting/,
      },
      "allowlist-checked-each-run": {
        test: [
          "test/core/policy/startup/home.test.js",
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
        test: ["test/core/config/settings.test.js", "the text profile takes no write allowlist"],
        failure: /expected function to throw an error, but it didn't/,
      },
      "text-allowlist-planner": {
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
        test: ["test/core/policy/survey/workspace.test.js", "a workspace that is the home root or above it is refused"],
        failure: /is not refused for that/,
      },
      "workspace-not-system": {
        test: ["test/core/policy/survey/workspace.test.js", "a workspace that is a system directory is refused"],
        failure: /is not refused for that/,
      },
      "workspace-not-closed": {
        test: ["test/core/policy/survey/workspace.test.js", "a workspace that lies in a closed area is refused"],
        failure: /is not refused for that/,
      },
      "workspace-writable": {
        test: ["test/core/policy/survey/workspace.test.js", "a workspace that cannot be written is refused"],
        failure: /is not refused for that/,
      },
    },
  },
];
