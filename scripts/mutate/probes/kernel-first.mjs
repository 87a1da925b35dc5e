export default [
  {
    guarantee: "A program that forges the preloaded library's mark gets only what Landlock allows.",
    mechanism: "The filter honours the mark only in calls that Landlock judges whole.",
    limit: "What Landlock refuses in such a call is not among the run's denials.",
    probes: {
      "mark-needs-floor": {
        edits: [["src/core/enforce/seccomp-files.ts", "facts.landlockAbi < TRUNCATE_ABI", "false"]],
        test: [
          "test/native/kernel-first.test.js",
          "a program that forges the mark gets what Landlock allows, and no more",
        ],
        failure: /O_TRUNC.* gave ok/,
        landlockAbi: 2,
      },
      "library-checked": {
        edits: [
          ["src/core/helper/binary.ts", "readChecked(this.#preloadPath).bytes", "readFileSync(this.#preloadPath)"],
        ],
        test: ["test/native/kernel-first.test.js", "a library that does not match its digest stops the run"],
        failure: /to be 'HELPER_INVALID'/,
      },
    },
  },
  {
    guarantee: "The library changes no result, and keeps no program from starting.",
    mechanism:
      "It repeats a refused call for the broker, links no libc, and leaves other libraries' wrappers their work.",
    limit: "See [what can still tell](broker.md#the-preloaded-library).",
    probes: {
      "sanitizer-starts": {
        edits: [["native/preload/functions.c", "give_way_to_sanitizer();"]],
        test: [
          "test/native/kernel-first.test.js",
          "a program starts without a word, and works beside a secret: AddressSanitizer",
        ],
        failure: /ASan runtime does not come first/,
      },
      "wrappers-kept": {
        edits: [["native/preload/loader.c", "if (!dlsym) return NULL;", "return NULL;"]],
        test: [
          "test/native/kernel-first.test.js",
          "the user's own library does its work, whether it comes before or after",
        ],
        failure: /wrapped b/,
      },
      "open-interruptible": {
        edits: [["native/preload/calls.c", " && !can_block(directory, path)"]],
        test: [
          "test/native/kernel-first.test.js",
          "a signal still interrupts an open that blocks, and a thread can be cancelled in one",
        ],
        failure: /EINTR/,
      },
      "lent-program-watched": {
        edits: [["native/broker/marking.c", "if (any_spare_file_is_lent()) return MARKS_FILES;"]],
        test: ["test/native/kernel-first.test.js", "a program that has run is the same file again when it is written"],
        failure: /echo more/,
      },
      "open-cancellable": {
        edits: [["native/preload/calls.c", "CANCEL_AT_ONCE = 1", "CANCEL_AT_ONCE = 0"]],
        test: [
          "test/native/kernel-first.test.js",
          "a signal still interrupts an open that blocks, and a thread can be cancelled in one",
        ],
        failure: /to be 'cancelled/,
      },
    },
  },
];
