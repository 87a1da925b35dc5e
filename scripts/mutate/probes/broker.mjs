export default [
  {
    guarantee:
      "The mode, owner, times, attributes and size of a file that is not writable cannot be changed, on every ABI.",
    mechanism: "Landlock does not see these calls, so the broker performs them on the pinned file, or refuses.",
    limit: "Reading a file may still move its access time, and its name, size and mode can be looked up.",
    probes: {
      "metadata-judged": {
        test: [
          "test/native/metadata.test.js",
          "modes, owners, times and attributes change on what is writable and nowhere else",
        ],
        failure: /os\.chmod\("[^"]*todo\.txt", 0o600\) gave ok/,
      },
      "truncation-judged": {
        test: ["test/native/metadata.test.js", "only a writable file can be truncated"],
        failure: /O_TRUNC\) gave ok/,
        landlockAbi: 2,
      },
    },
  },
  {
    guarantee:
      "A hole and each directory on the way to it stay where they are, and nothing takes a missing hole's name.",
    mechanism: "No Landlock rule allows it, and the broker, which acts in those directories, refuses it.",
    limit: "A directory that holds a secret cannot be renamed or removed from inside.",
    probes: {
      "way-to-hole-fixed": {
        test: ["test/native/holes.test.js", "a hole, and each directory on the way to one, stays where it is"],
        failure: /os\.rename\("services", "renamed"\) gave ok/,
      },
      "missing-hole-reserved": {
        test: ["test/native/holes.test.js", "nothing takes the name of a hole that does not exist yet"],
        failure: /open\("\.envrc", "w"\) gave ok/,
      },
    },
  },
  {
    guarantee: "A secret that the user makes or replaces beside a hole during a run is closed too.",
    mechanism: "No rule covers such a directory, and the broker judges each name in it.",
    limit: "A secret that is put into a subtree without holes during a run is open until the next run.",
    probes: {
      "new-secret-closed": {
        test: ["test/native/holes.test.js", "a secret that the user makes or replaces beside another stays closed"],
        failure: /not to contain 'MADE-UP-SECRET'/,
      },
    },
  },
  {
    guarantee: "In `/tmp` and `/dev/shm` a run reaches only what it made.",
    mechanism: "The broker creates the entries, remembers their inodes, and removes them at the end.",
    limit: "The names of other programs' files there can be listed.",
    probes: {
      "shared-tmp-own-only": {
        test: ["test/native/holes.test.js", "in /tmp the run reaches what it made, which goes when it ends"],
        failure: /theirs\.txt"\) gave ok/,
      },
    },
  },
];
