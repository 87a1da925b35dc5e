const PROC = [
  "test/native/proc-files.test.js",
  "another program's entries in /proc are closed by every path, and the run's own are open",
];
const LISTING = ["test/native/listings.test.js", "a readable home can be listed, but not the state in it"];
const CAGES = [
  "test/core/policy/survey/other-cages.test.js",
  "the config and the state that another cage has run with are closed",
];
const CLAUDE = [
  "test/agents/restrictions.test.js",
  "what Claude Code's settings deny reading is closed, in each of its spellings",
];
const CODEX = [
  "test/agents/restrictions.test.js",
  "a Codex that is set to read-only changes nothing in the project, and still has its own directories",
];

export default [
  {
    guarantee: "A run reads nothing in `/proc` of a program outside it.",
    mechanism: "The command has no rule for reading there. The broker opens the system's files, and its descendants'.",
    limit: "Without a broker all of `/proc` is readable, and the report says so.",
    probes: {
      "proc-rule-withheld": { test: PROC, failure: /MADE-UP-SECRET|python3/ },
      "proc-of-others-closed": { test: PROC, failure: /MADE-UP-SECRET|python3/ },
    },
  },
  {
    guarantee: "The names in a `stateDir` or a `workspaceRoot` cannot be listed, but for the run's own directories.",
    mechanism: "No directory above one has Landlock's right to list. The broker opens those for the run.",
    limit: "A run that knows a path there can still read its size and times.",
    probes: {
      "state-not-listed": { test: LISTING, failure: /not to contain 'acme'/ },
      "state-not-listed-by-broker": { test: LISTING, failure: /not to contain 'acme'/ },
    },
  },
  {
    guarantee: "A run can neither read nor change the config file or the state of another cage of the same user.",
    mechanism: "Each cage notes those paths in the default `stateDir`, and every survey makes them holes.",
    limit: "A cage is known from its first run on, and only to runs that start later with the same home.",
    probes: {
      "cage-places-noted": { test: CAGES, failure: /cage\.json can be written/ },
      "other-cages-closed": { test: CAGES, failure: /cage\.json can be written/ },
    },
  },
  {
    guarantee:
      "What Claude Code's settings deny reading is closed, and a Codex that is set to `read-only` does not write.",
    mechanism:
      "The preset reads the agent's settings and arguments, and the core makes holes or takes write access away.",
    limit: "A pattern is matched at the start, and not in dependency trees.",
    probes: {
      "claude-deny-read-closed": { test: CLAUDE, failure: /taxes\/2020 can be read/ },
      "claude-read-rules-closed": { test: CLAUDE, failure: /config\/prod\.yml can be read/ },
      "agent-patterns-searched": { test: CLAUDE, failure: /dump\.sql can be read/ },
      "codex-read-only-known": { test: CODEX, failure: /README/ },
      "read-only-tree-not-written": { test: CODEX, failure: /README/ },
      "read-only-run": { test: CODEX, failure: /README/ },
      "read-only-run-not-served": { test: CODEX, failure: /README/ },
    },
  },
];
