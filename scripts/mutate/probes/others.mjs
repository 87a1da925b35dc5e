const PROC = [
  "test/native/proc-files.test.js",
  "another program's entries in /proc are closed by every path, and the run's own are open",
];
const LISTING = ["test/native/listings.test.js", "a readable home can be listed, but not the state in it"];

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
];
