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
      "linked-refs-stop-the-record": {
        test: [
          "test/guard/vetted/tracked.test.js",
          "a commit that a run names only through a link is not the user's, even once git has packed that ref",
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
  {
    guarantee: "The record of runs' commits is one project's own, and damage to it makes no commit the user's.",
    mechanism:
      "It goes by the project's inode and path. After damage, every commit that the repository has counts as a run's.",
    limit: "A record that is deleted cannot be missed.",
    probes: {
      "history-of-another-device": {
        test: [
          "test/guard/stored/history.test.js",
          "runs that overlap in two projects with one inode number leave each user's commits the user's",
        ],
        failure: /b-one/,
      },
      "first-history-record-counts": {
        test: [
          "test/guard/stored/history.test.js",
          "a record in lines, filed by the inode alone, still counts, also beside newer ones",
        ],
        failure: /by-run/,
      },
      "damaged-history-is-not-missing": {
        test: [
          "test/guard/stored/history.test.js",
          "with a record that was cut short, a run's commits stay a run's, and the user's next are the user's",
        ],
        failure: /in the first run/,
      },
      "damaged-history-trusts-nothing": {
        test: [
          "test/guard/stored/history.test.js",
          "with a record that was cut short, a run's commits stay a run's, and the user's next are the user's",
        ],
        failure: /in the first run/,
      },
      "damaged-history-is-made-up-for": {
        test: [
          "test/guard/stored/history.test.js",
          "with a record that was cut short, a run's commits stay a run's, and the user's next are the user's",
        ],
        failure: /in the second run/,
      },
    },
  },
  {
    guarantee: "What the git route fetches is the user's history only if it comes from a branch that runs cannot push.",
    mechanism:
      "The proxy reads the forge's own list of branches, and the way from such a tip to a version is checked against its hashes.",
    limit: "Whoever can push such a branch from elsewhere counts as the user.",
    probes: {
      "forge-commits-are-the-users": {
        test: [
          "test/guard/history/forge.test.js",
          "with protocol 2, an ordinary pull holds and plants nothing, and stays the user's history",
        ],
        failure: /after the pull|first|third/,
      },
      "pushable-branches-are-not-the-users": {
        test: ["test/guard/history/forge.test.js", "what comes from a branch that the run can push is held"],
        failure: /by-agent/,
      },
      "pushable-refs-are-remembered": {
        test: [
          "test/guard/history/forge.test.js",
          "what comes from a branch that an earlier cage could push is held too",
        ],
        failure: /by-agent/,
      },
      "only-a-list-of-refs-counts": {
        test: [
          "test/core/net/git-branches.test.js",
          "a line that looks like a branch does not count after a pack's first line",
        ],
        failure: /the lists/,
      },
    },
  },
  {
    guarantee: "A held change hides nothing from the user's git, and no run takes it back by accident.",
    mechanism: "Each run marks the held files for its own time, and is refused an index that stages their old content.",
    limit: "After a supervisor is killed, its marks stay until the next run, accept or undo there.",
    probes: {
      "marks-end-with-their-run": {
        test: [
          "test/guard/held/marks.test.js",
          "with a plain index, a held change is hidden from git in a run, and shown outside",
        ],
        failure: /marks after the run|deeply equal/,
      },
      "later-runs-mark-held-files": {
        test: [
          "test/guard/held/marks.test.js",
          "with a plain index, a held change is hidden from git in a run, and shown outside",
        ],
        failure: /what a later run sees/,
      },
      "marks-of-live-runs-stay": {
        test: ["test/guard/held/marks.test.js", "a run that ends leaves the marks of one that is still live"],
        failure: /marks during and after/,
      },
      "users-marks-stay": {
        test: [
          "test/guard/held/marks.test.js",
          "the user's own marks stay, also on a protected file that was accepted before",
        ],
        failure: /the user's marks/,
      },
      "unsigned-marks-are-lifted": {
        test: ["test/guard/held/marks.test.js", "a stored mark whose held change was replaced is lifted too"],
        failure: /settings/,
      },
      "later-runs-know-held-changes": {
        test: [
          "test/guard/held/marks.test.js",
          "a later run cannot resolve a held conflict with `git add -A; git commit --no-edit`, and can after accept",
        ],
        failure: /the last commit/,
      },
      "held-conflict-stops-add": {
        test: [
          "test/guard/held/marks.test.js",
          "a later run cannot resolve a held conflict with `git add -A; git commit --no-edit`, and can after accept",
        ],
        failure: /the last commit/,
      },
      "saved-over-git-stays-gits": {
        test: [
          "test/guard/held/marks.test.js",
          "what a program saved over a pulled change is not taken back by a later run's commit",
        ],
        failure: /the committed settings/,
      },
      "held-resolution-stops-add": {
        test: [
          "test/guard/held/marks.test.js",
          "a conflict that was made outside is not staged with its markers while the run's resolution is held",
        ],
        failure: /the last commit/,
      },
      "accepted-changes-are-undone": {
        test: [
          "test/guard/undo.test.js",
          "an undo after accept takes back the accepted files with the rest, and can be taken back itself",
        ],
        failure: /after the undo/,
      },
    },
  },
];
