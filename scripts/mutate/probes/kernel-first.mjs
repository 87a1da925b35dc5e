const first = (title) => ["test/enforcement/kernel-first.test.js", title];

export default [
  {
    guarantee: "A program that forges the preloaded library's mark gets only what Landlock allows.",
    mechanism: "The filter honours the mark only in calls that Landlock judges whole.",
    limit: "What Landlock refuses in such a call is not among the run's denials.",
    probes: {
      "mark-needs-floor": {
        edits: [["src/enforce/seccomp-files.ts", "facts.landlockAbi < TRUNCATE_ABI", "false"]],
        landlockAbi: 2,
        test: first("a program that forges the mark gets what Landlock allows, and no more"),
        failure: /O_TRUNC.* gave ok/,
      },
      "library-checked": {
        edits: [["src/helper/binary.ts", "readChecked(this.#preloadPath).bytes", "readFileSync(this.#preloadPath)"]],
        test: first("a library that does not match its digest stops the run"),
        failure: /to be 'HELPER_INVALID'/,
      },
    },
  },
  {
    guarantee: "The library changes no result, and keeps no program from starting.",
    mechanism:
      "It repeats a refused call for the broker, links no libc, and leaves other libraries' wrappers their work.",
    limit: "`LD_PRELOAD` and `ldd` show it. A loader for another architecture, as under qemu-user, prints a warning.",
    probes: {
      "sanitizer-starts": {
        edits: [["native/preload/functions.c", "give_way_to_sanitizer();"]],
        test: first("a program starts without a word, and works beside a secret: AddressSanitizer"),
        failure: /ASan runtime does not come first/,
      },
      "wrappers-kept": {
        edits: [["native/preload/loader.c", "if (!dlsym) return NULL;", "return NULL;"]],
        test: first("the user's own library does its work, whether it comes before or after"),
        failure: /wrapped b/,
      },
      "held-change-stops-marking": {
        edits: [["native/broker/vetted.c", "return unsettled || holding;", "return unsettled;"]],
        test: [
          "test/vetted/everyday.test.js",
          "commit -a makes no commit while a conflict is held, and works again once the merge is aborted",
        ],
        failure: /blind/,
      },
      "open-cancellable": {
        edits: [["native/preload/calls.c", "CANCEL_AT_ONCE = 1", "CANCEL_AT_ONCE = 0"]],
        test: first("a signal still interrupts an open that blocks, and a thread can be cancelled in one"),
        failure: /to be 'cancelled/,
      },
    },
  },
  {
    guarantee: "A helper that was started ahead runs its command as one started now would.",
    mechanism:
      "It has read nothing, waits two seconds at most, and is dropped if the user, groups or umask have changed.",
    limit: "A change of the supervisor's cgroup, priority or limits from outside reaches runs up to two seconds later.",
    probes: {
      "ready-helper-current": {
        edits: [["src/run/helpers.ts", "this.binary.verify(), inherited]", "this.binary.verify()]"]],
        test: [
          "test/run/helpers.test.js",
          "a run has the supervisor's present umask, and a cage that is never closed lets Node end",
        ],
        failure: /0077/,
      },
    },
  },
];
