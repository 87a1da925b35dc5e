const source = (name) => `src/agents/${name}.ts`;
const test = (name, title) => [`test/agents/${name}.test.js`, title];
const COMES_ALONG = test("inherit", "rules, memory, commands, skills and servers come along, and credentials do not");
const LINKS = test(
  "inherit",
  "a link is followed to a dotfiles checkout, but not to a closed place or a writable tree",
);
const SECRET = /MADE-UP-SECRET/;

export default [
  {
    guarantee: "An agent gets the user's set-up without its credentials.",
    mechanism: "Listed files and keys are copied, less variables, headers, tokens, and links into closed places.",
    limit: "A short password with nothing to mark it passes.",
    probes: {
      "agent-server-variables": {
        edits: [[source("inherit/scrub"), "CONTAINER.test(key) || "]],
        test: COMES_ALONG,
        failure: SECRET,
      },
      "agent-link-to-closed": {
        edits: [[source("inherit/sources"), "holes.allAround(real)", "holes.allBeneath(real)"]],
        test: LINKS,
        failure: SECRET,
      },
      "agent-link-by-run": {
        edits: [[source("setup/named-file"), "if (objection) refuse(objection);"]],
        test: test("inherit", "a file that an option names is not read through a link that a run made"),
        failure: /Expected a failure, got/,
      },
    },
  },
  {
    guarantee: "A run cannot take the user's rules away from the next run.",
    mechanism: "Each start renews the copies through pinned directories, and keeps aside what differed.",
    limit: "Runs of one workspace share a HOME, so one can edit a copy that another has yet to read.",
    probes: {
      "agent-edit-undone": {
        edits: [[source("inherit/place"), "changesIn(named, old)", "changesIn(found ?? named, old)"]],
        test: test(
          "inherit-home",
          "a run's edit of a copy does not last, its choice of theme does, and what it wrote is kept aside",
        ),
        failure: /disableAllHooks/,
      },
      "agent-outranking": {
        edits: [[source("inherit/place"), "clear(home, path, paths);", ";"]],
        test: test("inherit-home", "for codex, what a run leaves to outrank .codex/AGENTS.md is moved aside"),
        failure: /planted/,
      },
    },
  },
  {
    guarantee: "An agent that is installed beside its login starts, and the login stays closed.",
    mechanism: "Only the installer's own directory is granted, and not if a link leads from it to the rest.",
    limit: "That directory is not searched for secrets.",
    probes: {
      "agent-installed-link": {
        edits: [["src/policy/installed.ts", " && path.endsWith(real.slice(hole.path.length))"]],
        test: test("installed", "an installation that is a link to the rest of the directory opens nothing"),
        failure: SECRET,
      },
    },
  },
];
