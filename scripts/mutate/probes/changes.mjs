export default [
  {
    guarantee: "A snapshot holds no secret, also none that appeared during the run.",
    mechanism: "The plan's holes are stored as exclusions, and each new file is judged by name, content and inode.",
    limit: "A file that is declared a secret later stays in the snapshots that already hold it.",
    probes: {
      "snapshot-skips-holes": {
        test: [
          "test/features/undo/snapshot.test.js",
          "the plan's secrets are never stored, also not once a later config names them",
        ],
        failure: /expected \[ false, true, true, true \]/,
      },
      "snapshot-skips-later-secrets": {
        test: [
          "test/features/undo/snapshot.test.js",
          "the plan's secrets are never stored, also not once a later config names them",
        ],
        failure: /expected \[ false, false, true, true \]/,
      },
      "snapshot-judges-names": {
        test: [
          "test/features/undo/snapshot.test.js",
          "a file that appears during the run and has a secret's name is neither stored nor deleted",
        ],
        failure: /expected \[ true, true \]/,
      },
      "snapshot-judges-content": {
        test: [
          "test/features/undo/snapshot.test.js",
          "a file that appears during the run and is git's config with a token is neither stored nor deleted",
        ],
        failure: /expected \[ true, true \]/,
      },
      "snapshot-judges-hard-links": {
        test: [
          "test/features/undo/snapshot.test.js",
          "a file that appears during the run and is another name of a secret outside is neither stored nor deleted",
        ],
        failure: /expected \[ true, true \]/,
      },
      "snapshot-follows-moves": {
        test: [
          "test/features/undo/snapshot.test.js",
          "a file that appears during the run and is a secret under a new name is neither stored nor deleted",
        ],
        failure: /expected \[ true, true \]/,
      },
    },
  },
  {
    guarantee: "`undo` destroys nothing of which it has no copy, and no later work unless it is forced to.",
    mechanism: "It saves the present, compares it with the run's end, and removes only what is new and saved.",
    limit:
      "On a full disk, a file that the run wrote and that is too large to copy is removed all the same, and named.",
    probes: {
      "undo-stops-at-conflicts": {
        test: [
          "test/features/undo/undo.test.js",
          "a later edit is named and nothing is changed, and force saves it first",
        ],
        failure: /"ok": true/,
      },
      "undo-spares-left-out": {
        test: [
          "test/features/undo/hostile.test.js",
          "a huge file is neither copied nor destroyed, and what it replaced comes back",
        ],
        failure: /too-large/,
      },
      "undo-spares-old-files": {
        test: [
          "test/features/undo/ignored.test.js",
          "a file that was moved out of an ignored directory is not taken for new",
        ],
        failure: /not-new/,
      },
      "undo-discards-only-when-full": {
        test: [
          "test/features/undo/hostile.test.js",
          "a huge file is neither copied nor destroyed, and what it replaced comes back",
        ],
        failure: /too-large/,
      },
      "undo-dry-run-changes-nothing": {
        test: ["test/features/undo/authors.test.js", "a dry run gives the same lists as the undo, and changes nothing"],
        failure: /to be/,
      },
      "undo-waits-for-runs": {
        test: ["test/features/undo/undo.test.js", "undo refuses while a run is live in the workspace"],
        failure: /instead of rejecting/,
      },
      "undo-checks-copies": {
        test: ["test/features/undo/undo.test.js", "a damaged copy is found before it replaces anything"],
        failure: /instead of rejecting/,
      },
    },
  },
  {
    guarantee: "A run can neither hide a change in a saved tree nor lead `undo` out of it.",
    mechanism: "Directories are pinned without following links, files are replaced by rename, and ctimes are compared.",
    limit: "In an ignored directory without a copy, a program can get a change past the record of writes.",
    probes: {
      "pins-follow-no-link": {
        test: ["test/features/undo/hostile.test.js", "a directory is never pinned through a link"],
        failure: /to throw/,
      },
      "stamps-hold-ctimes": {
        test: ["test/features/undo/hostile.test.js", "a change that keeps a file's size and time is seen"],
        failure: /expected \+?0 to be 1/,
      },
      "diff-lists-unsaved": {
        test: [
          "test/features/undo/ignored.test.js",
          "the run's changes in a directory without a copy are listed, and said to be lost",
        ],
        failure: /"unsaved": 0/,
      },
      "undo-lets-git-follow-no-link": {
        test: ["test/features/undo/git.test.js", "git does not write a ref's log through a link that a run has left"],
        failure: /# hook/,
      },
      "snapshot-unlocks": {
        test: ["test/features/undo/hostile.test.js", "what the run locked with mode 000 is still seen and undone"],
        failure: /\+hidden/,
      },
    },
  },
  {
    guarantee: "`gc` removes a kept home only if its workspace is proved gone, and no snapshot of a live run.",
    mechanism: "A missing workspace's parent directory must be there and in use.",
    limit: "A project that was moved far away, and has had no run for 30 days, can count as gone.",
    probes: {
      "gc-needs-proof": {
        test: ["test/features/undo/gc.test.js", "gc removes a kept home only if its workspace is proved gone"],
        failure: /length of 2 but got 3/,
      },
      "prune-spares-live-runs": {
        test: [
          "test/features/undo/gc.test.js",
          "a store prunes itself after a run, and keeps the record of a live one",
        ],
        failure: /expected \[ 20,/,
      },
    },
  },
];
