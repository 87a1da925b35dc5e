export default [
  {
    guarantee: "A stand-in for a dotenv file holds only harmless values, and what `dotenv.keep` and `dotenv.set` name.",
    mechanism: "The supervisor writes it, and the broker answers the open with it. The real file stays closed.",
    limit: "A kept value is readable, whatever it holds.",
    probes: {
      "stand-in-keeps-only-named": {
        test: [
          "test/features/stand-ins/dotenv.test.js",
          "loaders, grep and archivers get a stand-in, and the read is a denial",
        ],
        failure: /MADE-UP/,
      },
      "stand-in-stops-at-doubt": {
        test: [
          "test/features/stand-ins/dotenv-reader.test.js",
          "where loaders would disagree, nothing is kept and that is said",
        ],
        failure: /MADE-UP/,
      },
      "stand-in-only-for-dotenv": {
        test: [
          "test/features/stand-ins/dotenv.test.js",
          "a dotenv file that is closed for another reason too has no stand-in",
        ],
        failure: /hard\.env/,
      },
      "stand-in-keeps-within-grants": {
        test: [
          "test/features/stand-ins/dotenv.test.js",
          "a linked dotenv file has a stand-in, which keeps nothing from outside the grants",
        ],
        failure: /out\.env:PORT/,
      },
    },
  },
  {
    guarantee: "git stores no stand-in, and a secret that appears mid-run does not stop `git add -A`.",
    mechanism: "Each open looks at the index and at the program that asks. New secrets are added to git's ignore file.",
    limit: "A program with a git library of its own is not recognised.",
    probes: {
      "stand-in-not-for-git": {
        test: ["test/features/stand-ins/dotenv-git.test.js", "git stores no stand-in, however it is asked"],
        failure: /add -f/,
      },
      "stand-in-not-when-tracked": {
        test: ["test/features/stand-ins/dotenv-git.test.js", "a file loses its stand-in once the index lists it"],
        failure: /0\\n0/,
      },
      "new-secrets-ignored": {
        test: [
          "test/features/stand-ins/dotenv.test.js",
          "files that the user adds or replaces mid-run have stand-ins, and do not stop git add",
        ],
        failure: /128/,
      },
    },
  },
  {
    guarantee: "A tracked dotenv or `*.tfvars` file is open only if the run could read the same bytes from `HEAD`.",
    mechanism:
      "A caged git, which can read the git directory alone, prints the blob. The supervisor compares the bytes.",
    limit: "A secret that you write into such a file during a run is readable until the run ends.",
    probes: {
      "committed-by-content": {
        test: [
          "test/features/stand-ins/dotenv-git.test.js",
          "the right id over other bytes does not make a file pass for committed",
        ],
        failure: /MADE-UP/,
      },
      "committed-in-open-repository": {
        test: [
          "test/features/stand-ins/dotenv-git.test.js",
          "nor does a .git file to a repository that the run cannot read",
        ],
        failure: /MADE-UP/,
      },
    },
  },
  {
    guarantee: "With `debug` a run can trace its own processes and no other. Without it, the refusal is a denial.",
    mechanism: "Landlock refuses a process outside the command's layer. The kernel filters a call after its tracer.",
    limit: "Processes of one run can then read and change each other's memory.",
    probes: {
      "tracing-needs-debug": {
        test: ["test/native/debug.test.js", "without debug, tracing is a denial whose remedy is --debug"],
        failure: /ptrace.* gave ok/,
      },
      "broker-is-no-tracer": {
        test: ["test/native/debug.test.js", "the command cannot make the broker its tracer"],
        failure: /gave ok/,
      },
    },
  },
];
