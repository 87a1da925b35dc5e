export default [
  {
    guarantee: "A snapshot holds no secret, also none that appeared during the run.",
    mechanism: "The plan's holes are stored as exclusions, and each new file is judged by name, content and inode.",
    limit: "A file that is declared a secret later stays in the snapshots that already hold it.",
    probes: {
      "snapshot-skips-holes": {
        edits: [
          ["src/features/undo/snapshot/scan.ts", "if (byPath) return", "if (byPath && byPath !== 'secret') return"],
        ],
        test: [
          "test/features/undo/snapshot.test.js",
          "the plan's secrets are never stored, also not once a later config names them",
        ],
        failure: /expected \[ false, true, true, true \]/,
      },
      "snapshot-skips-later-secrets": {
        edits: [["src/features/undo/take-back/undo.ts", "withLaterSecrets(store, record)", "record"]],
        test: [
          "test/features/undo/snapshot.test.js",
          "the plan's secrets are never stored, also not once a later config names them",
        ],
        failure: /expected \[ false, false, true, true \]/,
      },
      "snapshot-judges-names": {
        edits: [["src/features/undo/snapshot/scan.ts", "scan.secrets.hasSecretName(entry, parent, place)", "false"]],
        test: [
          "test/features/undo/snapshot.test.js",
          "a file that appears during the run and has a secret's name is neither stored nor deleted",
        ],
        failure: /expected \[ true, true \]/,
      },
      "snapshot-judges-content": {
        edits: [["src/features/undo/snapshot/save-file.ts", "scan.secrets.holdsSecret(place, bytes)", "false"]],
        test: [
          "test/features/undo/snapshot.test.js",
          "a file that appears during the run and is git's config with a token is neither stored nor deleted",
        ],
        failure: /expected \[ true, true \]/,
      },
      "snapshot-judges-hard-links": {
        edits: [["src/features/undo/snapshot/scan.ts", "entry.hardLinked &&", "false &&"]],
        test: [
          "test/features/undo/snapshot.test.js",
          "a file that appears during the run and is another name of a secret outside is neither stored nor deleted",
        ],
        failure: /expected \[ true, true \]/,
      },
      "snapshot-follows-moves": {
        edits: [["src/features/undo/snapshot/scan.ts", "if (moved) return without(moved);"]],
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
    limit: "What others write during a run counts as the run's. Nothing is saved of directories that git ignores.",
    probes: {
      "undo-stops-at-conflicts": {
        edits: [["src/features/undo/take-back/undo.ts", "conflicts.length > 0 && !options.force", "false"]],
        test: [
          "test/features/undo/undo.test.js",
          "a later edit is named and nothing is changed, and force saves it first",
        ],
        failure: /"ok": true/,
      },
      "undo-spares-left-out": {
        edits: [["src/features/undo/take-back/plan.ts", "if (now?.leftOut) return now.leftOut;"]],
        test: [
          "test/features/undo/hostile.test.js",
          "a huge file is neither copied nor destroyed, and what it replaced comes back",
        ],
        failure: /too-large/,
      },
      "undo-spares-old-files": {
        edits: [["src/features/undo/take-back/plan.ts", '"not-new"', "undefined"]],
        test: [
          "test/features/undo/snapshot.test.js",
          "a file that was moved out of an ignored directory is not taken for new",
        ],
        failure: /not-new/,
      },
      "undo-spares-objects": {
        edits: [["src/features/undo/take-back/git-rules.ts", "|| inUse.has(gitDirectory)"]],
        test: ["test/features/undo/undo.test.js", "the run's objects stay if later work needs them"],
        failure: /git fsck/,
      },
      "undo-spares-other-worktrees": {
        edits: [["src/features/undo/take-back/plan.ts", "git.isWorkElsewhere(change)", "false"]],
        test: [
          "test/features/undo/shared-git.test.js",
          "what the user commits and stashes in the main worktree during a run stays, until it is named",
        ],
        failure: /to be 'mine/,
      },
      "undo-restores-pruned-objects": {
        edits: [["src/features/undo/take-back/plan.ts", ", ...undoing.git.objectsFor(named)"]],
        test: [
          "test/features/undo/shared-git.test.js",
          "a branch and an index come back with the objects that a later git gc has pruned",
        ],
        failure: /git fsck/,
      },
      "undo-waits-for-runs": {
        edits: [["src/features/undo/take-back/undo.ts", "refuseWhileLive(found, await listLive());"]],
        test: ["test/features/undo/undo.test.js", "undo refuses while a run is live in the workspace"],
        failure: /instead of rejecting/,
      },
      "undo-checks-copies": {
        edits: [["src/features/undo/store/objects.ts", "copied.hash !== hash", "false"]],
        test: ["test/features/undo/undo.test.js", "a damaged copy is found before it replaces anything"],
        failure: /instead of rejecting/,
      },
    },
  },
  {
    guarantee: "A run can neither hide a change in a saved tree nor lead `undo` out of it.",
    mechanism: "Directories are pinned without following links, files are replaced by rename, and ctimes are compared.",
    limit: "A change in an ignored directory is not seen.",
    probes: {
      "pins-follow-no-link": {
        edits: [["src/core/fs/pinned.ts", "| constants.O_NOFOLLOW"]],
        test: ["test/features/undo/hostile.test.js", "a directory is never pinned through a link"],
        failure: /to throw/,
      },
      "stamps-hold-ctimes": {
        edits: [
          ["native/survey/stamp.c", "mix(stamp, status->st_ctim.tv_sec * 1000000000ULL + status->st_ctim.tv_nsec);"],
        ],
        test: ["test/features/undo/hostile.test.js", "a change that keeps a file's size and time is seen"],
        failure: /expected \+?0 to be 1/,
      },
      "snapshot-unlocks": {
        edits: [["src/features/undo/snapshot/scan.ts", "if (scan.unlocks) directory.unlock(0o500);"]],
        test: ["test/features/undo/hostile.test.js", "what the run locked with mode 000 is still seen and undone"],
        failure: /\+hidden/,
      },
    },
  },
  {
    guarantee: "`gc` removes a kept home only if its workspace is proved gone, and no snapshot of a live run.",
    mechanism: "The audit log ties a home to its workspace, whose parent directory must be there and in use.",
    limit: "A project that was moved counts as gone.",
    probes: {
      "gc-needs-proof": {
        edits: [["src/core/state/homes.ts", "readdirSync(fsPath(parent)).length > 0", "true"]],
        test: ["test/features/undo/gc.test.js", "gc removes a kept home only if its workspace is proved gone"],
        failure: /length of 2 but got 3/,
      },
      "prune-spares-live-runs": {
        edits: [["src/features/undo/store/prune.ts", "&& !liveIds.includes(record.id)"]],
        test: [
          "test/features/undo/gc.test.js",
          "a store prunes itself after a run, and keeps the record of a live one",
        ],
        failure: /expected \[ 20,/,
      },
    },
  },
];
