const FILE = "test/native/arrivals.test.js";
const ANYWHERE = [FILE, "a secret that arrives anywhere in the tree is closed, with the library"];
const FLOOR = [
  FILE,
  "Landlock itself closes what arrives at the top, beside a template, or in a committed dotenv file",
];
const FILLED_IN = [FILE, "what the run puts under a secret's name is its own, until the user fills it in"];
const MOVES = [FILE, "no rename, link or write by the run opens or harms a secret that has arrived"];
const TOKEN = [FILE, "a file that arrives at the top with a token in it serves without the token"];
const CONFIRMED = ["test/core/run/arrivals.test.js", "the judge hears only of the bytes that the broker saw"];
const DEFAULTS = "test/features/stand-ins/dotenv-defaults.test.js";
const TEMPLATE = [
  DEFAULTS,
  "a stand-in has the values of the committed template, and a run cannot use that to try a guess",
];

export default [
  {
    guarantee: "A file with a secret's name that you add or fill in during a run is closed, anywhere in the tree.",
    mechanism:
      "The preloaded library leaves such a name to the broker, which asks the judge whenever the content is new.",
    limit: "Where Landlock allows the file, a program that forges the library's mark can read it.",
    probes: {
      "arrival-judged-by-name": { test: ANYWHERE, failure: /MADE-UP/ },
      "secret-name-unmarked": { test: ANYWHERE, failure: /MADE-UP/ },
      "filled-in-file-closed": { test: FILLED_IN, failure: /MADE-UP/ },
      "new-secrets-found-anywhere": { test: FILLED_IN, failure: /128/ },
      "written-bytes-confirmed": { test: CONFIRMED, failure: /MADE-UP/ },
      "judged-bytes-confirmed": { test: CONFIRMED, failure: /allowed/ },
    },
  },
  {
    guarantee:
      "At the top of the workspace, beside a dotenv template and in a committed dotenv file, that holds for any program.",
    mechanism: "Those places get no Landlock rule for reading, even if they hold no secret at the start.",
    limit: "A descriptor that the run opened before you wrote to the file stays open.",
    probes: {
      "arrived-token-not-removed": {
        test: [FILE, "a file that arrives at the top with a token in it cannot be removed or replaced"],
        failure: /rm tokens.ini/,
      },
      "top-carved-for-arrivals": { test: TOKEN, failure: /ghp_/ },
      "template-carved-for-arrivals": { test: FLOOR, failure: /web\/\.env\.local/ },
      "judged-file-has-no-rule": { test: FLOOR, failure: /\.env\.test/ },
      "arrival-judged-by-content": { test: TOKEN, failure: /ghp_/ },
      "settings-file-followed": {
        test: [FILE, "a token that the run wrote at the top is no secret, and one that the user fills in there is"],
        failure: /ghp_Zy9/,
      },
      "blanked-not-for-git": { test: TOKEN, failure: /stored/ },
    },
  },
  {
    guarantee: "A rename or a link by the run does not open a secret that has arrived.",
    mechanism:
      "The broker asks about the source, searches a directory that leaves the watched trees, and follows links.",
    probes: {
      "moved-arrival-reviewed": { test: MOVES, failure: /src\/plain/ },
      "linked-arrival-reviewed": { test: MOVES, failure: /src\/hard/ },
      "symlink-unmarked": { test: MOVES, failure: /src\/soft/ },
      "linked-name-judged": { test: MOVES, failure: /src\/earlier/ },
      "moved-arrival-not-carried": { test: MOVES, failure: /node_modules/ },
    },
  },
  {
    guarantee:
      "Unasked, a stand-in keeps only what bundlers publish and what the committed template has, and no credential.",
    mechanism: "Each value is put to the judge. A template counts as it was at the start, where `HEAD` agrees.",
    limit: "A run that commits a template can try one guess for each variable in the next run.",
    probes: {
      "harmless-value-judged": {
        test: [DEFAULTS, "a stand-in has what bundlers publish, unless the value is a credential"],
        failure: /ghp_/,
      },
      "template-as-committed": { test: TEMPLATE, failure: /CODE=77/ },
      "template-as-at-start": { test: TEMPLATE, failure: /PIN=1234/ },
    },
  },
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
