export default [
  {
    guarantee: "Signals reach only the run's own processes, on every Landlock ABI.",
    mechanism: "Landlock's signal scope from ABI 6. Below it, the broker checks each target.",
    limit: "Below ABI 6 `pidfd_send_signal` is missing, and callers fall back to `kill`.",
    probes: {
      "signals-scoped": {
        test: ["test/native/process.test.js", "signals reach the run's own processes alone"],
        failure: /os\.kill\(\d+, 15\) gave ok/,
      },
      "signals-brokered": {
        test: ["test/native/process.test.js", "signals reach the run's own processes alone"],
        failure: /os\.kill\(\d+, 15\) gave ok/,
        landlockAbi: 4,
      },
    },
  },
  {
    guarantee:
      "Limits on CPU time, address space, file size and open files hold from the start, and nothing dumps core.",
    mechanism: "The helper sets the rlimits before `exec`.",
    limit: "An rlimit counts each process by itself. Only a scope's quotas count the whole run.",
    probes: {
      "rlimits-set": {
        test: ["test/native/process.test.js", "resource limits are in force, and there are no core dumps"],
        failure: /expected 'unlimited/,
      },
    },
  },
  {
    guarantee: "An address-space limit outside the `text` profile is refused.",
    mechanism: "The config checks it, and the runner again (`CONFIG_INVALID`).",
    limit: "The other profiles bound memory only in a scope.",
    probes: {
      "address-space-config": {
        test: ["test/core/config/limits.test.js", "an address-space limit is refused outside the text profile"],
        failure: /expected function to throw an error, but it didn't/,
      },
      "address-space-runner": {
        test: [
          "test/native/refusals.test.js",
          "the runner refuses an address-space limit outside text, whatever the config let through",
        ],
        failure: /promise resolved .* instead of rejecting/,
      },
    },
  },
  {
    guarantee: "Nothing runs without Landlock at `minLandlockAbi`, or without a broker that is required.",
    mechanism: "The helper reports the kernel's features for each run (`LANDLOCK_UNAVAILABLE`, `BROKER_UNAVAILABLE`).",
    limit: 'With `broker: "auto"` and ABI 6 a run goes on without a broker, with less working, and its report says so.',
    probes: {
      "landlock-required": {
        test: ["test/native/refusals.test.js", "Landlock below the minimum stops the run"],
        failure: /promise resolved .* instead of rejecting/,
      },
      "broker-required": {
        test: ["test/native/refusals.test.js", "without a listener, a run that requires the broker is refused"],
        failure: /\+\s+"broker": false/,
      },
    },
  },
  {
    guarantee: "A rule applies to the inode that was planned, or the run stops.",
    mechanism: "The helper opens each path without following links and compares its inode (`PROFILE_BUILD_FAILED`).",
    limit: "A sibling of a hole that has vanished or been replaced only loses its rule.",
    probes: {
      "root-inode-checked": {
        test: ["test/native/refusals.test.js", "a root that was replaced since planning stops the run"],
        failure: /promise resolved .* instead of rejecting/,
      },
      "rule-paths-not-followed": {
        test: ["test/native/refusals.test.js", "a rule's path is opened without following links"],
        failure: /promise resolved .* instead of rejecting/,
      },
    },
  },
  {
    guarantee:
      "The command has no capabilities, even if root starts it, can gain none, and inherits descriptors 0 to 2 alone.",
    mechanism: "The helper empties the capability sets, sets `no_new_privs` and closes every other descriptor.",
    limit: "Started by root it is still uid 0, and so owns root's files in the writable trees.",
    probes: {
      "capabilities-dropped": {
        test: [
          "test/root/capabilities.test.js",
          "started by root, neither the command nor the broker has a capability",
        ],
        failure: /capability sets/,
      },
      "no-new-privileges": {
        test: [
          "test/native/process.test.js",
          "the command has no capabilities, no way to gain any, and no blocked signal",
        ],
        failure: /Landlock layer: Operation not permitted/,
      },
      "descriptors-closed": {
        test: ["test/native/process.test.js", "the command inherits descriptors 0 to 2 alone"],
        failure: /expected '0\\n1\\n2\\n\d[^']*' to be '0\\n1\\n2\\n'/,
      },
    },
  },
  {
    guarantee: "No file gets a setuid or setgid bit.",
    mechanism: "seccomp looks at the mode of a new file, and the broker at that of `chmod`.",
    limit: "A directory may still be setgid.",
    probes: {
      "setuid-chmod-refused": {
        test: ["test/native/process.test.js", "no file gets a setuid or setgid bit"],
        failure: /0o4755\) gave ok/,
      },
      "setuid-creation-refused": {
        test: ["test/native/process.test.js", "no file gets a setuid or setgid bit"],
        failure: /O_CREAT[^;]*0o4755\) gave ok/,
      },
    },
  },
];
