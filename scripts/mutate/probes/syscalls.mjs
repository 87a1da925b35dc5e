export default [
  {
    guarantee: "A program starts only from a path that the plan lets the command read.",
    mechanism: "seccomp refuses `memfd_create`, and `execveat` with `AT_EMPTY_PATH`.",
    limit: "An interpreter or a JIT still runs any code that it can read or make, inside the same cage.",
    probes: {
      "memfd-refused": {
        test: ["test/native/syscalls.test.js", "memfd_create is refused"],
        failure: /memfd_create.* gave ok/,
      },
      "named-refusal-refused": {
        test: ["test/native/named-refusals.test.js", "the filter's refusals are named, and keep their errors"],
        failure: /0o4755\) gave ok/,
      },
      "exec-by-descriptor-refused": {
        test: ["test/native/syscalls.test.js", "a program is run by its path, never by a descriptor"],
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
        test: ["test/native/syscalls.test.js", "process_madvise is refused"],
        failure: /process_madvise.* gave EINVAL/,
      },
      "prlimit-own-only": {
        test: ["test/native/syscalls.test.js", "limits, priority and affinity of a process outside cannot be changed"],
        failure: /prlimit[^;]* gave ok/,
      },
      "scheduling-inside-only": {
        test: ["test/native/syscalls.test.js", "limits, priority and affinity of a process outside cannot be changed"],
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
        test: ["test/native/syscalls.test.js", "a descriptor cannot be made to send signals"],
        failure: /F_SETOWN[^;]* gave ok/,
      },
      "ioctl-owner-refused": {
        test: ["test/native/syscalls.test.js", "a descriptor cannot be made to send signals"],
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
        test: ["test/native/syscalls.test.js", "without Unix sockets, a connected pair still works"],
        failure: /AF_UNIX\) gave ok/,
      },
      "datagram-pair-refused": {
        test: ["test/native/syscalls.test.js", "no datagram socket can be had that could be aimed at a path"],
        failure: /socketpair[^;]*SOCK_DGRAM[^;]* gave ok/,
      },
    },
  },
  {
    guarantee:
      "Tracing, io_uring, bpf, perf, userfaultfd, keyrings, mounts, namespaces, modules and file handles are refused.",
    mechanism: "Rows of the seccomp table, each with its errno and reason.",
    limit: "Containers and other sandboxes that need these do not work inside. Debuggers need `debug`.",
    probes: {
      "ptrace-refused": {
        test: [
          "test/native/syscalls.test.js",
          "tracing, rings, keyrings, mounts, namespaces, modules and handles are refused",
        ],
        failure: /call\("ptrace"[^;]* gave/,
      },
      "process-memory-refused": {
        test: [
          "test/native/syscalls.test.js",
          "tracing, rings, keyrings, mounts, namespaces, modules and handles are refused",
        ],
        failure: /call\("process_vm_writev"[^;]* gave/,
      },
      "io-uring-refused": {
        test: [
          "test/native/syscalls.test.js",
          "tracing, rings, keyrings, mounts, namespaces, modules and handles are refused",
        ],
        failure: /call\("io_uring_setup"[^;]* gave/,
      },
      "bpf-refused": {
        test: [
          "test/native/syscalls.test.js",
          "tracing, rings, keyrings, mounts, namespaces, modules and handles are refused",
        ],
        failure: /call\("bpf"[^;]* gave/,
      },
      "perf-refused": {
        test: [
          "test/native/syscalls.test.js",
          "tracing, rings, keyrings, mounts, namespaces, modules and handles are refused",
        ],
        failure: /call\("perf_event_open"[^;]* gave/,
      },
      "userfaultfd-refused": {
        test: [
          "test/native/syscalls.test.js",
          "tracing, rings, keyrings, mounts, namespaces, modules and handles are refused",
        ],
        failure: /call\("userfaultfd"[^;]* gave/,
      },
      "keyrings-refused": {
        test: [
          "test/native/syscalls.test.js",
          "tracing, rings, keyrings, mounts, namespaces, modules and handles are refused",
        ],
        failure: /call\("keyctl"[^;]* gave/,
      },
      "mount-refused": {
        test: [
          "test/native/syscalls.test.js",
          "tracing, rings, keyrings, mounts, namespaces, modules and handles are refused",
        ],
        failure: /call\("mount"[^;]* gave/,
      },
      "unshare-refused": {
        test: [
          "test/native/syscalls.test.js",
          "tracing, rings, keyrings, mounts, namespaces, modules and handles are refused",
        ],
        failure: /call\("unshare"[^;]* gave/,
      },
      "clone-namespace-refused": {
        test: [
          "test/native/syscalls.test.js",
          "tracing, rings, keyrings, mounts, namespaces, modules and handles are refused",
        ],
        failure: /call\("clone"[^;]* gave/,
      },
      "modules-refused": {
        test: [
          "test/native/syscalls.test.js",
          "tracing, rings, keyrings, mounts, namespaces, modules and handles are refused",
        ],
        failure: /call\("finit_module"[^;]* gave/,
      },
      "handles-refused": {
        test: [
          "test/native/syscalls.test.js",
          "tracing, rings, keyrings, mounts, namespaces, modules and handles are refused",
        ],
        failure: /call\("name_to_handle_at"[^;]* gave/,
      },
    },
  },
  {
    guarantee: "Nothing can be typed into the user's terminal, and no filter can outrank the broker.",
    mechanism: "seccomp refuses `TIOCSTI`, `TIOCLINUX` and a filter with a listener of its own.",
    limit: "What the command prints reaches the terminal, escape sequences included.",
    probes: {
      "terminal-input-refused": {
        test: [
          "test/native/syscalls.test.js",
          "nothing can be typed into a terminal, and no second listener can be had",
        ],
        failure: /0x5412[^;]* gave ENOTTY.*0x541c[^;]* gave ENOTTY/,
      },
      "second-listener-refused": {
        test: [
          "test/native/syscalls.test.js",
          "nothing can be typed into a terminal, and no second listener can be had",
        ],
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
        test: ["test/native/syscalls.test.js", "unlisted socket families are refused, and interfaces can be listed"],
        failure: /AF_PACKET[^;]* gave EPERM/,
      },
      "foreign-ipc-refused": {
        test: ["test/native/syscalls.test.js", "System V IPC reaches the run's own objects alone, and they go with it"],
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
        test: [
          "test/core/enforce/seccomp.test.js",
          "another architecture is killed, and x32 and unreviewed numbers get ENOSYS",
        ],
        failure: /architectures: expected \[ 'allow'/,
      },
      "unreviewed-numbers-refused": {
        test: [
          "test/core/enforce/seccomp.test.js",
          "another architecture is killed, and x32 and unreviewed numbers get ENOSYS",
        ],
        failure: /numbers: expected \[ 'allow'/,
      },
    },
  },
];
