export default [
  {
    guarantee: "A required scope, or a memory, task or CPU quota, never goes on without a systemd manager.",
    mechanism:
      "The user's bus is tried also without any variable. Failing that, `NO_USER_BUS` names `loginctl enable-linger`.",
    limit: 'With `scope: "auto"` and no quota the run goes on without a scope, and its report says so.',
    probes: {
      "required-scope-needs-manager": {
        test: [
          "test/core/run/scope/scope.test.js",
          "without a manager, a required scope is refused and the remedy is linger",
        ],
        failure: /instead of rejecting/,
      },
      "quota-needs-manager": {
        test: ["test/core/run/scope/scope.test.js", "without a manager, auto refuses a quota: memory"],
        failure: /instead of rejecting/,
      },
      "manager-failure-refused": {
        test: [
          "test/core/run/scope/scope.test.js",
          "with a manager that fails, a required scope or a quota is refused",
        ],
        failure: /instead of rejecting/,
      },
      "bus-found-without-variables": {
        test: ["test/guest/managers.test.js", "systemUnit gets a scope"],
        failure: /NO_USER_BUS/,
      },
    },
  },
  {
    guarantee: "A quota that did not take effect stops the run.",
    mechanism: "The keeper's cgroup and each limit are read back before the command starts (`LIMIT_UNAVAILABLE`).",
    limit: "They are read once. The user or root can change them afterwards.",
    probes: {
      "quota-read-back": {
        test: [
          "test/core/run/scope/cgroup.test.js",
          'a limit that did not take effect is a problem: tasks with {"pids.max":"65\\n"}',
        ],
        failure: /expected \[\] to/,
      },
      "quota-needs-controller": {
        test: [
          "test/core/run/scope/cgroup.test.js",
          'a limit that did not take effect is a problem: tasks with {"pids.max":null}',
        ],
        failure: /expected \[\] to/,
      },
      "quota-failure-stops": {
        test: ["test/core/run/scope/create.test.js", "a scope whose limit did not take effect is refused"],
        failure: /instead of rejecting/,
      },
      "scope-membership-checked": {
        test: ["test/core/run/scope/create.test.js", "a process that the manager did not move is refused"],
        failure: /instead of rejecting/,
      },
    },
  },
  {
    guarantee:
      "A config file that is a symlink, that others can write, or that the workspace supplies by itself is refused.",
    mechanism: "It is opened without following a link, and its owner, mode and group are checked (`CONFIG_INVALID`).",
    limit: "The directories above it are not checked, and `--config` may name a file in the workspace.",
    probes: {
      "config-no-symlink": {
        test: [
          "test/core/config/load.test.js",
          "a config file that is a symlink is refused, and its real path offered",
        ],
        failure: /instead of rejecting/,
      },
      "config-not-shared": {
        test: ["test/core/config/load.test.js", "a config file that other users can write is refused"],
        failure: /instead of rejecting/,
      },
      "config-group-private": {
        test: [
          "test/core/config/load.test.js",
          "a config file of another user, or writable by a shared group, is refused",
        ],
        failure: /expected undefined .*through its group/,
      },
      "config-not-from-workspace": {
        test: [
          "test/core/config/load.test.js",
          "the default file is not taken from the workspace, even through a link",
        ],
        failure: /instead of rejecting/,
      },
    },
  },
  {
    guarantee: "A path, an option or a profile's entry that would silently do nothing is refused.",
    mechanism: "Schemas check configs and options at each use, and `profiles/` at the build and in `check`.",
    limit: "A start does not check `profiles/`.",
    probes: {
      "quoted-home-refused": {
        test: ["test/cli/command-line.test.js", "a quoted $HOME in a flag is answered, not taken for a relative path"],
        failure: /-\s+125/,
      },
      "option-values-checked": {
        test: [
          "test/core/config/options.test.js",
          'an option of the wrong kind is refused by name createCage with {"resolveHost":"8.8.8.8"}',
        ],
        failure: /resolveHost must be|instead of rejecting/,
      },
      "profiles-checked": {
        test: ["test/inspect/profiles.test.js", "check names the installation's file that has a URL for a host"],
        failure: /to match \/hosts/,
      },
    },
  },
];
