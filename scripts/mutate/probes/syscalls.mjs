const TABLE = "src/enforce/seccomp.ts";
const SOCKETS = "src/enforce/seccomp-sockets.ts";
const test = (title) => ["test/enforcement/syscalls.test.js", title];
const OWNERS = test("a descriptor cannot be made to send signals");
const OUTSIDE = test("limits, priority and affinity of a process outside cannot be changed");
const KERNEL = test("tracing, rings, keyrings, mounts, namespaces, modules and handles are refused");
const TERMINAL = test("nothing can be typed into a terminal, and no second listener can be had");
const FOREIGN = [
  "test/enforce/seccomp.test.js",
  "another architecture is killed, and x32 and unreviewed numbers get ENOSYS",
];

/** Takes one call out of the row in which it stands as `text`. */
const allowing = (call, text = `"${call}",`, rest = "") => ({
  edits: [[TABLE, text, rest]],
  test: KERNEL,
  failure: new RegExp(`call\\("${call}"[^;]* gave`),
});

export default [
  {
    guarantee: "A program starts only from a path that the plan lets the command read.",
    mechanism: "seccomp refuses `memfd_create`, and `execveat` with `AT_EMPTY_PATH`.",
    limit: "An interpreter or a JIT still runs any code that it can read or make, inside the same cage.",
    probes: {
      "memfd-refused": {
        edits: [[TABLE, '"memfd_create",']],
        test: test("memfd_create is refused"),
        failure: /memfd_create.* gave ok/,
      },
      "exec-by-descriptor-refused": {
        edits: [[TABLE, '["execveat"]', "[]"]],
        test: test("a program is run by its path, never by a descriptor"),
        failure: /expected 'ran\\n' to be 'EPERM/,
      },
    },
  },
  {
    guarantee: "The memory, limits, priority, affinity and scheduling of processes outside cannot be changed.",
    mechanism:
      "seccomp refuses `process_madvise`, and `prlimit64` but for pid 0. The broker checks the other calls' target.",
    limit: "Inside, too, a process can set only its own limits.",
    probes: {
      "process-madvise-refused": {
        edits: [[TABLE, '"process_madvise",']],
        test: test("process_madvise is refused"),
        failure: /process_madvise.* gave EINVAL/,
      },
      "prlimit-own-only": { edits: [[TABLE, '["prlimit64"]', "[]"]], test: OUTSIDE, failure: /prlimit[^;]* gave ok/ },
      "scheduling-inside-only": {
        edits: [["native/broker/signals.c", "is_descendant(&process) &&"]],
        test: OUTSIDE,
        failure: /sched_setaffinity[^;]* gave ok/,
      },
    },
  },
  {
    guarantee: "A descriptor cannot be made to signal a process.",
    mechanism: "seccomp refuses `F_SETOWN`, `F_SETOWN_EX`, `F_SETSIG`, `O_ASYNC` and their `ioctl` twins.",
    limit: "Signal-driven I/O does not work inside.",
    probes: {
      "fcntl-owner-refused": {
        edits: [[TABLE, "is: [F_SETOWN, F_SETOWN_EX, F_SETSIG]", "is: [0xffff]"]],
        test: OWNERS,
        failure: /F_SETOWN[^;]* gave ok/,
      },
      "ioctl-owner-refused": {
        edits: [[TABLE, "is: [FIOSETOWN, SIOCSPGRP,", "is: ["]],
        test: OWNERS,
        failure: /0x8901[^:]* gave ok/,
      },
    },
  },
  {
    guarantee: 'With `unixSockets: "none"` there are no Unix sockets but connected pairs, and never a datagram one.',
    mechanism: "seccomp looks at the family and type of `socket` and `socketpair`.",
    limit: "Programs that log to syslog or notify systemd through a datagram socket fail to do so.",
    probes: {
      "unix-socket-refused": {
        edits: [[SOCKETS, "broker && ownUnixSockets", "broker"]],
        test: test("without Unix sockets, a connected pair still works"),
        failure: /AF_UNIX\) gave ok/,
      },
      "datagram-pair-refused": {
        edits: [[SOCKETS, '["socketpair"], action:', "[], action:"]],
        test: test("no datagram socket can be had that could be aimed at a path"),
        failure: /socketpair[^;]*SOCK_DGRAM\) gave ok/,
      },
    },
  },
  {
    guarantee:
      "Tracing, io_uring, bpf, perf, userfaultfd, keyrings, mounts, namespaces, modules and file handles are refused.",
    mechanism: "Rows of the seccomp table, each with its errno and reason.",
    limit: "Containers and other sandboxes that need these do not work inside. Debuggers need `debug`.",
    probes: {
      "ptrace-refused": allowing("ptrace", '"ptrace", "process_vm_readv"', '"process_vm_readv"'),
      "process-memory-refused": allowing("process_vm_writev", ', "process_vm_writev"'),
      "io-uring-refused": allowing("io_uring_setup"),
      "bpf-refused": allowing("bpf"),
      "perf-refused": allowing("perf_event_open"),
      "userfaultfd-refused": allowing("userfaultfd"),
      "keyrings-refused": allowing("keyctl", '"keyctl"'),
      "mount-refused": allowing("mount"),
      "unshare-refused": allowing("unshare", '["unshare"]', "[]"),
      "clone-namespace-refused": allowing("clone", '["clone"]', "[]"),
      "modules-refused": allowing("finit_module"),
      "handles-refused": allowing("name_to_handle_at"),
    },
  },
  {
    guarantee: "Nothing can be typed into the user's terminal, and no filter can outrank the broker.",
    mechanism: "seccomp refuses `TIOCSTI`, `TIOCLINUX` and a filter with a listener of its own.",
    limit: "What the command prints reaches the terminal, escape sequences included.",
    probes: {
      "terminal-input-refused": {
        edits: [[TABLE, "is: [TIOCSTI, TIOCLINUX,", "is: ["]],
        test: TERMINAL,
        failure: /0x5412[^;]* gave ENOTTY.*0x541c[^;]* gave ENOTTY/,
      },
      "second-listener-refused": {
        edits: [[TABLE, '["seccomp"]', "[]"]],
        test: TERMINAL,
        failure: /"seccomp", 1, 8, 0\) gave EFAULT/,
      },
    },
  },
  {
    guarantee: "Unlisted socket families and other programs' System V objects are out of reach.",
    mechanism: "seccomp lists the families. The broker makes the run's System V objects, and passes only those.",
    limit: "Netlink's routing family stays open, so the machine's interfaces and routes can be listed.",
    probes: {
      "socket-families-listed": {
        edits: [[SOCKETS, '["socket"], action: "EAFNOSUPPORT"', '[], action: "EAFNOSUPPORT"']],
        test: test("unlisted socket families are refused, and interfaces can be listed"),
        failure: /AF_PACKET[^;]* gave EPERM/,
      },
      "foreign-ipc-refused": {
        edits: [["native/broker/ipc.c", "if (is_own(kind, id)) return PASS;", "return PASS;"]],
        test: test("System V IPC reaches the run's own objects alone, and they go with it"),
        failure: /shmat[^;]* gave ok/,
      },
    },
  },
  {
    guarantee: "Calls of another architecture, x32 calls and unreviewed numbers get nowhere.",
    mechanism: "The filter kills on a foreign architecture, and answers `ENOSYS` outside the reviewed ranges.",
    limit: "32-bit programs do not run, and a new system call is missing until the table has it.",
    probes: {
      "foreign-architecture-killed": {
        edits: [["src/enforce/bpf.ts", "[RETURN, 0, 0, KILL_PROCESS]", "[RETURN, 0, 0, ALLOW]"]],
        test: FOREIGN,
        failure: /architectures: expected \[ 'allow'/,
      },
      "unreviewed-numbers-refused": {
        edits: [["src/enforce/bpf.ts", 'finish("ENOSYS")', 'finish("allow")']],
        test: FOREIGN,
        failure: /numbers: expected \[ 'allow'/,
      },
    },
  },
];
