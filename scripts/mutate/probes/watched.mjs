const FILE = "test/native/watched.test.js";
const ends = (place) => ({ test: [FILE, `ends a run that fills ${place}`], failure: /to deeply equal/ });

export default [
  {
    guarantee: 'With `scope: "watch"`, a run that passes its memory or task limit is ended.',
    mechanism: "The keeper adds up the run's processes from `/proc`, up to twenty times a second.",
    limit: "The run can pass the limit until the next count, and memory that no process maps is not seen.",
    probes: {
      "watched-memory-limited": {
        test: [FILE, "memory is added up over the run's processes, and the report says that it was watched"],
        failure: /to be 'memory-limit'/,
      },
      "memory-outlives-first-thread": {
        test: [FILE, "memory counts after a program's first thread has ended"],
        failure: /to be 'memory-limit'/,
      },
      "shared-memory-counts-once": {
        test: [FILE, "memory that processes share counts once"],
        failure: /to be 'exited'/,
      },
      "watched-tasks-limited": {
        test: [FILE, "threads and detached processes count as tasks"],
        failure: /to be 'task-limit'/,
      },
    },
  },
  {
    guarantee: "A run that passes its disk limit is ended, and a full disk costs no live run its audit entry.",
    mechanism:
      "The keeper walks the run's writable places when free space has gone. A run starts only with room set aside in the log.",
    limit: "The run can pass the limit until the next walk. The file system must support `fallocate` for the room.",
    probes: {
      "disk-limit-stops": ends("the workspace and HOME together"),
      "tmp-counts-as-disk": ends("/tmp"),
      "nameless-files-count": ends("an open file without a name"),
      "closed-directory-counts": {
        test: ["test/root/full-disk.test.js", "a run that closes a directory cannot hide in it from its disk limit"],
        failure: /to contain 'ended at its disk limit'/,
      },
      "log-keeps-room": {
        test: [
          "test/root/full-disk.test.js",
          "runs that are live when the disk fills keep their reports and their audit entries",
        ],
        failure: /to contain 'reports: 6, ends: 6'/,
      },
    },
  },
];
