const MOVED_HOME = [
  "test/features/moved-project/homes.test.js",
  "a moved project keeps its HOME, and neither a copy nor a new project at the old path gets it",
];
const MISSING_PROJECT = [
  "test/features/moved-project/homes.test.js",
  "gc keeps the HOME of a moved project however old, and that of a deleted one for 30 days",
];

export default [
  {
    guarantee: "No spare inode serves two runs, and a removed directory never comes back.",
    mechanism: "Each run makes its own spares and destroys them. A directory is handed out once.",
    limit: "After 16 new directories beside a secret, the broker serves further ones itself, which is slower.",
    probes: {
      "pool-destroyed": {
        test: [
          "test/native/spares.test.js",
          "a run's rules cover no directory that another project makes, though its pool was swept",
        ],
        failure: /pool-\d/,
      },
    },
  },
  {
    guarantee: "Running a new program loses no write, attribute or hard link.",
    mechanism: "Its inode is swapped only under a lease, and the original returns with what was done to the copy.",
    limit: "If both a copy and its original are written from outside, they stay two files, with a warning.",
    probes: {
      "swap-needs-lease": {
        test: ["test/native/spares.test.js", "a program that is open for writing is busy, and later writes arrive"],
        failure: /Text file busy/,
      },
      "original-updated": {
        test: [
          "test/native/spares.test.js",
          "what the user writes to a program that was run reaches its other hard links",
        ],
        failure: /edit/,
      },
    },
  },
  {
    guarantee: "The clean-up removes no file that was there before the run.",
    mechanism: "What is older than the run, by its birth time, stays, and the report says where.",
    limit: "A copy is the run's own, and `mv` to another mount makes one.",
    probes: {
      "moved-copy-kept": {
        test: [
          "test/native/kept.test.js",
          "the copy that mv makes in /dev/shm, on another mount, is kept like the user's own",
        ],
        failure: /warnings of kept files/,
      },
      "older-files-kept": {
        test: ["test/native/kept.test.js", "what a run renames into its TMPDIR is kept, and no later run sweeps it"],
        failure: /warnings of kept files/,
      },
      "copied-up-files-kept": {
        test: ["test/native/overlay.test.js", "a file of the lower layer that the run renames into /tmp is kept"],
        failure: /No such file/,
      },
    },
  },
  {
    guarantee: "What a `project` run saved in `/tmp` is kept, where no other user and no run can read it.",
    mechanism: "The keeper renames each entry into a private directory in `/tmp/runcage-UID`, and the report names it.",
    limit: "It goes when `/tmp` is emptied, and `gc` removes it after 30 days. `$TMPDIR` and `/dev/shm` are not kept.",
    probes: {
      "tmp-kept": {
        test: ["test/core/run/kept-tmp.test.js", "what is kept is closed to other users and to other projects' runs"],
        failure: /warnings of what was saved/,
      },
      "kept-tmp-private": {
        test: ["test/core/run/kept-tmp.test.js", "what is kept is closed to other users and to other projects' runs"],
        failure: /the mode of the kept directory/,
      },
      "older-files-not-aged": {
        test: ["test/native/kept.test.js", "the user's directory that a run renames into /tmp is kept"],
        failure: /warnings of kept files/,
      },
    },
  },
  {
    guarantee: "A project that is renamed keeps its HOME and its snapshots, and no other project gets them.",
    mechanism: "A project is known by its directory's inode and birth time. `gc` looks for one that is missing.",
    limit: "A move to another file system is a copy. Without birth times, a project is known by its path.",
    probes: {
      "moved-project-keeps-home": { test: MOVED_HOME, failure: /at the new path/ },
      "old-path-gets-no-home": { test: MOVED_HOME, failure: /at the old path/ },
      "old-path-gets-no-snapshots": {
        test: [
          "test/features/undo/moved.test.js",
          "a new project at the path of a deleted one finds its runs only by their id",
        ],
        failure: /promise resolved/,
      },
      "moved-project-looked-for": { test: MISSING_PROJECT, failure: /moved: expected false/ },
      "missing-project-waited-for": { test: MISSING_PROJECT, failure: /just deleted/ },
    },
  },
  {
    guarantee: "What a killed run made in `/tmp` is cleared away by a later run, and nothing else is.",
    mechanism: "A journal in the run's directory holds each entry's name, inode and birth time.",
    limit: "On a file system without birth times nothing is proved, so the entries stay.",
    probes: {
      "killed-run-swept": {
        test: [
          "test/native/kept.test.js",
          "a later run sweeps /tmp of what a run made whose keeper and broker were killed, and of nothing else",
        ],
        failure: /the dead run's entry/,
      },
    },
  },
  {
    guarantee: "The plan holds on overlayfs, as in a fresh container.",
    mechanism: "An inode that a rule keeps alive is known by its number, since a copy-up changes its birth time.",
    limit: "A secret of the lower layer that the user renames mid-run to an ordinary name is open.",
    probes: {
      "marks-survive-copy-up": {
        test: [
          "test/native/overlay.test.js",
          "the first run on a lower layer makes files and programs, and commits, and secrets stay closed",
        ],
        failure: /Permission denied/,
      },
    },
  },
];
