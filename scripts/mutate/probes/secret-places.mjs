export default [
  {
    guarantee: "Listed credentials can be neither read nor written, whatever the settings say.",
    mechanism:
      "Each place in `profiles/closed-places.json` is a hole, in every home and wherever a variable has moved it.",
    limit: "It is a list. Another program's login needs an entry under `secrets`, unless its name gives it away.",
    probes: {
      "credentials-closed": {
        test: [
          "test/core/policy/survey/secrets-places.test.js",
          "the listed credentials stay closed in a readable home, whatever the settings say",
        ],
        failure: /\.docker\/config\.json can be read/,
      },
      "credential-variables-followed": {
        test: [
          "test/core/policy/survey/secrets-places.test.js",
          "credentials are closed where variables have moved them, also inside the workspace",
        ],
        failure: /codex\/auth\.json can be read.*_temp\/job can be read/,
      },
      "xdg-followed": {
        test: [
          "test/core/policy/survey/secrets-places.test.js",
          "credentials are closed where variables have moved them, also inside the workspace",
        ],
        failure: /xdg\/gh\/hosts\.yml can be read/,
      },
      "real-home-covered": {
        test: [
          "test/core/policy/survey/secrets-places.test.js",
          "the real home's credentials are closed when homeRoot is another directory",
        ],
        failure: /~\/\.docker\/config\.json can be read/,
      },
      "secrets-setting-closed": {
        test: [
          "test/core/policy/survey/secrets-places.test.js",
          "the secrets setting closes a file, a directory and a name that is not there yet",
        ],
        failure: /plans\.txt can be read/,
      },
    },
  },
  {
    guarantee: "The system's secrets, such as a container's `/run/secrets`, are closed whatever is made readable.",
    mechanism: "Each place in `profiles/closed-places.json` that this user could read is a hole.",
    limit: "One that does not exist yet at the start is no hole.",
    probes: {
      "system-places-closed": {
        test: ["test/root/system-places.test.js", "a container's secrets stay closed in a directory that is readable"],
        failure: /what was read in \/run/,
      },
    },
  },
  {
    guarantee: "Started by root, a run reads nothing in `/etc` that is not world-readable.",
    mechanism: "The survey walks `/etc` for modes, and makes a hole of each such entry.",
    limit: "Root's private files under `/usr` and `/opt` are not looked for.",
    probes: {
      "private-etc-closed": {
        test: ["test/root/secrets.test.js", "root's run can open nothing in /etc that is not world-readable"],
        failure: /opened \/etc\//,
      },
    },
  },
  {
    guarantee: "runcage's state, other runs' directories, the config file and Codex's login are closed.",
    mechanism: "They are holes. A run's own directories beneath them get rules of their own.",
    limit: "Runs in one workspace share their kept `HOME`, and so trust each other.",
    probes: {
      "state-closed": {
        test: [
          "test/core/policy/survey/secrets-places.test.js",
          "the state, other runs' directories and the login file are closed, while a run works beneath the state",
        ],
        failure: /~\/cage\/notes can be read/,
      },
      "other-runs-closed": {
        test: [
          "test/core/policy/survey/secrets-places.test.js",
          "the state, other runs' directories and the login file are closed, while a run works beneath the state",
        ],
        failure: /workspace\/mine can be read/,
      },
      "login-file-closed": {
        test: [
          "test/core/policy/survey/secrets-places.test.js",
          "the state, other runs' directories and the login file are closed, while a run works beneath the state",
        ],
        failure: /codex\.json can be read/,
      },
      "config-file-closed": {
        test: [
          "test/core/policy/survey/secrets-places.test.js",
          "a runcage installed in the workspace keeps its own files and its config from the run, and warns",
        ],
        failure: /read the config/,
      },
    },
  },
  {
    guarantee: "runcage's own built files are never writable.",
    mechanism: "`dist/`, `profiles/` and `package.json` are protected, whatever `protectStartup` says.",
    limit:
      "Installed inside a writable tree, its dependencies and its link in `.bin` are writable. The report warns of it.",
    probes: {
      "own-files-protected": {
        test: [
          "test/core/policy/survey/secrets-places.test.js",
          "a runcage installed in the workspace keeps its own files and its config from the run, and warns",
        ],
        failure: /wrote dist\/cli\/runcage\.cjs/,
      },
    },
  },
  {
    guarantee: "`gatewayRepo` is closed, and with `protectStartup` so are its worktrees and its `NAME-*` copies.",
    mechanism: "Holes, found from the checkout's git files and from the directory that holds it.",
    limit: "A copy under another name, or in another directory, is not known.",
    probes: {
      "gateway-closed": {
        test: [
          "test/core/policy/survey/secrets-places.test.js",
          "the gateway's checkout is closed, and with protectStartup its worktrees and copies",
        ],
        failure: /: README can be read/,
      },
      "gateway-copies-closed": {
        test: [
          "test/core/policy/survey/secrets-places.test.js",
          "the gateway's checkout is closed, and with protectStartup its worktrees and copies",
        ],
        failure: /app-old\/README can be read/,
      },
      "gateway-worktrees-closed": {
        test: [
          "test/core/policy/survey/secrets-places.test.js",
          "the gateway's checkout is closed, and with protectStartup its worktrees and copies",
        ],
        failure: /elsewhere\/README can be read/,
      },
    },
  },
  {
    guarantee: "The command's environment comes from an allowlist, and the helper's is empty.",
    mechanism: "It is built from `profiles/access.json` and the config, and sent with the plan.",
    limit: "Whatever `env.pass` and `env.set` name is there for the run to read.",
    probes: {
      "environment-listed": {
        test: [
          "test/core/policy/survey/secrets-places.test.js",
          "the environment holds the allowlist and what the config names, and nothing else",
        ],
        failure: /DEPLOY_TOKEN/,
      },
      "helper-environment-empty": {
        test: ["test/root/secrets.test.js", "the helper's own environment is empty"],
        failure: /bytes in the helper's environment/,
      },
    },
  },
];
