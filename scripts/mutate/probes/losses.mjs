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
    guarantee: "What a killed run made in `/tmp` is removed by a later run, and nothing else is.",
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
