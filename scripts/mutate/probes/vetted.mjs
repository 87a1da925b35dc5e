export default [
  {
    guarantee: "A run changes only harmless keys of git's config, and overwrites no change of the user's.",
    mechanism:
      "It writes a private draft. The supervisor judges one copy of it, and installs that under git's own lock.",
    limit: "A run can change remotes, which gives a warning.",
    probes: {
      "config-keys-are-judged": {
        test: [
          "test/guard/vetted/config.test.js",
          "a refusal names the key in the denial's remedy, and in a warning whatever the status",
        ],
        failure: /fsmonitor/,
      },
      "config-is-not-overwritten": {
        test: [
          "test/guard/vetted/races.test.js",
          "a change that the user makes while the run holds the config's lock is not overwritten",
        ],
        failure: /refused/,
      },
      "protect-setting-is-not-vetted": {
        test: ["test/guard/vetted/config.test.js", "under the user's own protect entry nothing is vetted"],
        failure: /not to be/,
      },
    },
  },
  {
    guarantee: "A protected file gets only content that is the user's own, or that the user accepts.",
    mechanism: "Each run's commits are recorded in stateDir, and the way to a version is checked against its hashes.",
    limit: "A run can bring back any version that the user's history has.",
    probes: {
      "brought-commits-are-not-the-users": {
        test: [
          "test/guard/vetted/tracked.test.js",
          "a commit that a run brought in on a branch of its own is not installed by a later run",
        ],
        failure: /by-run/,
      },
      "staged-blobs-are-not-the-users": {
        test: [
          "test/guard/vetted/tracked.test.js",
          "what a run staged is not the user's for having gone into the user's commit",
        ],
        failure: /by-run/,
      },
      "hidden-commits-are-barriers": {
        test: [
          "test/guard/vetted/tracked.test.js",
          "a commit that one run hides and the next supplies is not the user's",
        ],
        failure: /by-run/,
      },
      "objects-are-checked": {
        test: ["test/guard/vetted/tracked.test.js", "a forged object does not put content into the user's history"],
        failure: /by-run/,
      },
      "killed-runs-leave-markers": {
        test: [
          "test/guard/vetted/tracked.test.js",
          "the commits of a run whose supervisor was killed are not the user's",
        ],
        failure: /by-run/,
      },
      "uncommitted-files-are-not-removed": {
        test: [
          "test/guard/vetted/tracked.test.js",
          "a protected file that the user never committed is not removed by a run that commits it first",
        ],
        failure: /mine/,
      },
      "held-conflict-stops-commit": {
        test: [
          "test/guard/vetted/everyday.test.js",
          "commit -a makes no commit while a conflict is held, and works again once the merge is aborted",
        ],
        failure: /blind/,
      },
      "reserved-names-are-only-held": {
        test: [
          "test/guard/vetted/everyday.test.js",
          "a branch's new dotenv file is held, so commit -a does not remove it, and is dropped with the branch",
        ],
        failure: /A=1|exitCode|env\.test/,
      },
      "supervisors-file-is-closed": {
        test: [
          "test/guard/vetted/races.test.js",
          "the file in which the supervisor prepares a new version cannot be written, replaced or made by the run",
        ],
        failure: /next/,
      },
    },
  },
];
