export default [
  {
    guarantee: "A program that forges the preloaded library's mark gets only what Landlock allows.",
    mechanism: "The filter honours the mark only in calls that Landlock judges whole.",
    limit: "What Landlock refuses in such a call is not among the run's denials.",
    probes: {
      "mark-needs-floor": {
        test: [
          "test/native/kernel-first.test.js",
          "a program that forges the mark gets what Landlock allows, and no more",
        ],
        failure: /O_TRUNC.* gave ok/,
        landlockAbi: 2,
      },
      "library-checked": {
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
        test: [
          "test/native/kernel-first.test.js",
          "a program starts without a word, and works beside a secret: AddressSanitizer",
        ],
        failure: /ASan runtime does not come first/,
      },
      "wrappers-kept": {
        test: [
          "test/native/kernel-first.test.js",
          "the user's own library does its work, whether it comes before or after",
        ],
        failure: /wrapped b/,
      },
      "open-interruptible": {
        test: [
          "test/native/kernel-first.test.js",
          "a signal still interrupts an open that blocks, and a thread can be cancelled in one",
        ],
        failure: /EINTR/,
      },
      "lent-program-watched": {
        test: ["test/native/kernel-first.test.js", "a program that has run is the same file again when it is written"],
        failure: /echo more/,
      },
      "open-cancellable": {
        test: [
          "test/native/kernel-first.test.js",
          "a signal still interrupts an open that blocks, and a thread can be cancelled in one",
        ],
        failure: /to be 'cancelled/,
      },
    },
  },
];
