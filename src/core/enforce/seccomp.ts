import { compileFilter, type Action, type Row } from "./bpf.js";
import type { FilterFacts } from "./filter-facts.js";
import { fileRows } from "./seccomp-files.js";
import { socketRows } from "./seccomp-sockets.js";

const NEW_NAMESPACE = 0x7e020000;
const CLONE_NEWTIME = 0x80;
const [F_SETFL, F_SETOWN, F_SETSIG, F_SETOWN_EX, F_SETLEASE] = [4, 8, 10, 15, 1024];
const [FIOSETOWN, SIOCSPGRP, FIOASYNC] = [0x8901, 0x8902, 0x5452];
const [TIOCSTI, TIOCLINUX, TIOCCONS, TIOCSETD] = [0x5412, 0x541c, 0x541d, 0x5423];
const [O_ASYNC, AT_EMPTY_PATH, NEW_LISTENER, PR_SET_DUMPABLE] = [0x2000, 0x1000, 8, 4];
const [PRIO_PROCESS, IOPRIO_WHO_PROCESS] = [0, 1];
const [PTRACE_TRACEME, PTRACE_ATTACH, PTRACE_SEIZE] = [0, 16, 0x4206];
/** The sizes of the rings that libuv asks for. */
const LIBUV_RINGS = [64, 256];
const SIGNAL_SCOPE_ABI = 6;
/** As in `native/preload/marking.h`. */
const BROKER_TELLS = 0x52434254;

export function buildFilter(facts: FilterFacts): Buffer {
  return compileFilter(filterTable(facts), facts.architecture);
}

export function filterTable(facts: FilterFacts): Row[] {
  const rows = [
    ...refusedRows(),
    ...tracingRows(facts),
    ...processRows(facts),
    ...fileRows(facts),
    ...socketRows(facts),
  ];
  return facts.broker ? rows : rows.map((row) => ({ ...row, named: undefined }));
}

// prettier-ignore
function refusedRows(): Row[] {
  return [
    // probe memfd-refused: without "memfd_create"
    { calls: ["memfd_create", "memfd_secret"], action: "EPERM", named: "memoryFile", reason: "code that is in no file is beneath no rule" },
    // probe exec-by-descriptor-refused: remove
    { calls: ["execveat"], when: [{ argument: 4, anyOf: AT_EMPTY_PATH }], action: "EPERM", named: "descriptorRun", reason: "runs a descriptor, not a path" },
    // probe process-madvise-refused: without "process_madvise"
    { calls: ["process_madvise", "process_mrelease", "migrate_pages", "move_pages"], action: "EPERM", named: "processInsides", reason: "another process's memory" },
    { calls: ["pidfd_getfd", "kcmp"], action: "EPERM", named: "processInsides", reason: "another process's insides" },
    { calls: ["io_uring_setup"], when: [{ argument: 0, is: LIBUV_RINGS }], action: "ENOSYS", reason: "Node asks so at each start, and does without" },
    // probe io-uring-refused: without "io_uring_setup"
    { calls: ["io_uring_setup", "io_uring_enter", "io_uring_register"], action: "ENOSYS", named: "ring", reason: "its operations pass no filter" },
    // probe bpf-refused: without "bpf"
    // probe perf-refused: without "perf_event_open"
    // probe userfaultfd-refused: without "userfaultfd"
    { calls: ["bpf", "perf_event_open", "userfaultfd", "fanotify_init"], action: "EPERM", named: "kernelWatch", reason: "watching or stalling the kernel" },
    // probe keyrings-refused: without "keyctl"
    { calls: ["add_key", "request_key", "keyctl"], action: "EPERM", named: "keyring", reason: "the user's keyrings hold credentials" },
    // probe mount-refused: remove
    { calls: ["mount", "umount2", "pivot_root", "chroot", "mount_setattr", "move_mount"], action: "EPERM", named: "mount", reason: "mounts" },
    { calls: ["open_tree", "open_tree_attr", "fsopen", "fsconfig", "fsmount", "fspick"], action: "EPERM", named: "mount", reason: "mounts" },
    { calls: ["clone3"], action: "ENOSYS", reason: "its flags are in memory; libc falls back to clone" },
    // probe clone-namespace-refused: remove
    { calls: ["clone"], when: [{ argument: 0, anyOf: NEW_NAMESPACE }], action: "EPERM", named: "namespace", reason: "namespaces" },
    // probe unshare-refused: remove
    { calls: ["unshare"], when: [{ argument: 0, anyOf: NEW_NAMESPACE | CLONE_NEWTIME }], action: "EPERM", named: "namespace", reason: "namespaces" },
    { calls: ["setns"], action: "EPERM", named: "namespace", reason: "namespaces" },
    // probe modules-refused: without "finit_module"
    { calls: ["init_module", "finit_module", "delete_module", "kexec_load", "kexec_file_load"], action: "EPERM", named: "administration", reason: "kernel code" },
    // probe handles-refused: without "name_to_handle_at"
    { calls: ["name_to_handle_at", "open_by_handle_at"], action: "EPERM", named: "handle", reason: "a handle needs no path" },
    { calls: ["quotactl", "quotactl_fd", "swapon", "swapoff", "reboot", "acct", "syslog", "vhangup"], action: "EPERM", named: "administration", reason: "administration" },
    { calls: ["settimeofday", "clock_settime", "sethostname", "setdomainname", "lsm_set_self_attr"], action: "EPERM", named: "administration", reason: "administration" },
    { calls: ["iopl", "ioperm", "modify_ldt", "uselib"], action: "EPERM", named: "administration", reason: "old ways into the hardware and the loader" },
    { calls: ["mq_open", "mq_unlink"], action: "ENOSYS", named: "queue", reason: "POSIX queues are shared with the whole machine" },
    // probe second-listener-refused: remove
    { calls: ["seccomp"], when: [{ argument: 1, anyOf: NEW_LISTENER }], action: "EBUSY", reason: "once the broker is gone, it would outrank it" },
    // probe fcntl-owner-refused: remove
    { calls: ["fcntl"], when: [{ argument: 1, is: [F_SETOWN, F_SETOWN_EX, F_SETSIG] }], action: "EPERM", named: "descriptorSignal", reason: "signals by way of a descriptor" },
    // probe ioctl-owner-refused: without FIOSETOWN
    // probe ioctl-owner-refused: without SIOCSPGRP
    { calls: ["ioctl"], when: [{ argument: 1, is: [FIOSETOWN, SIOCSPGRP, FIOASYNC] }], action: "EPERM", named: "descriptorSignal", reason: "signals by way of a descriptor" },
    { calls: ["fcntl"], when: [{ argument: 1, is: [F_SETFL] }, { argument: 2, anyOf: O_ASYNC }], action: "EPERM", named: "descriptorSignal", reason: "a terminal would signal its whole foreground job" },
    { calls: ["fcntl"], when: [{ argument: 1, is: [F_SETLEASE] }], action: "EPERM", named: "lease", reason: "a lease stalls other programs' opens" },
    // probe terminal-input-refused: without TIOCSTI
    // probe terminal-input-refused: without TIOCLINUX
    { calls: ["ioctl"], when: [{ argument: 1, is: [TIOCSTI, TIOCLINUX, TIOCCONS, TIOCSETD] }], action: "EPERM", named: "terminal", reason: "typing into, or taking over, the user's terminal" },
  ];
}

/** The kernel runs the filter after a tracer has had its say, so a call that a tracer rewrites is judged as rewritten. */
// prettier-ignore
function tracingRows({ broker, debug }: FilterFacts): Row[] {
  if (!debug) {
    // probe process-memory-refused: without "process_vm_writev"
    // probe ptrace-refused: without "ptrace"
    return [{ calls: ["ptrace", "process_vm_readv", "process_vm_writev"], action: broker ? "broker" : "EPERM", reason: "the broker refuses them by name" }];
  }
  return [
    { calls: ["ptrace"], when: [{ argument: 0, is: [PTRACE_TRACEME, PTRACE_ATTACH, PTRACE_SEIZE] }], action: broker ? "broker" : "allow",
      reason: "Landlock refuses a process outside, and the broker says so" },
  ];
}

// prettier-ignore
function processRows({ broker, landlockAbi }: FilterFacts): Row[] {
  const brokerOrRefuse: Action = broker ? "broker" : "EPERM";
  const scheduling: Row["calls"] = ["sched_setaffinity", "sched_setattr", "sched_setparam", "sched_setscheduler"];
  const rows: Row[] = [
    { calls: ["prlimit64", ...scheduling], when: [{ argument: 0, is: [0] }], action: "allow", reason: "the caller itself" },
    { calls: ["prlimit64"], action: brokerOrRefuse, reason: "Landlock does not see limits set on others" },
    { calls: scheduling, action: brokerOrRefuse, reason: "threads name each other by id" },
    ...([["setpriority", PRIO_PROCESS], ["ioprio_set", IOPRIO_WHO_PROCESS]] as const).flatMap(([call, one]): Row[] => [
      { calls: [call], when: [{ argument: 0, is: [one] }, { argument: 1, is: [0] }], action: "allow", reason: "the caller itself" },
      { calls: [call], when: [{ argument: 0, is: [one] }], action: brokerOrRefuse, reason: "one process, which may be inside" },
      { calls: [call], action: "EPERM", named: "processGroup", reason: "a whole group, or all of the user's processes" },
    ]),
    { calls: ["shmget", "shmat", "shmctl", "semget", "semop", "semtimedop", "semctl"], action: brokerOrRefuse, reason: "only the run's own objects" },
    { calls: ["msgget", "msgsnd", "msgrcv", "msgctl"], action: brokerOrRefuse, reason: "only the run's own objects" },
  ];
  if (broker) {
    rows.push({ calls: ["prctl"], when: [{ argument: 0, is: [PR_SET_DUMPABLE] }, { argument: 1, is: [0] }], action: "succeed",
      reason: "the broker could not serve a process that it cannot read; core dumps are off anyway" });
  }
  // probe signals-brokered: false
  if (landlockAbi < SIGNAL_SCOPE_ABI) {
    rows.push(
      { calls: ["kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo"], action: brokerOrRefuse, reason: "Landlock has no signal scope yet" },
      { calls: ["pidfd_send_signal"], action: "ENOSYS", reason: "the descriptor could be swapped after a check; callers fall back to kill" },
    );
  } else if (broker) {
    rows.push({ calls: ["kill"], when: [{ argument: 5, is: [BROKER_TELLS] }], action: "broker", reason: "Landlock has refused it, and the broker says so" });
  }
  return rows;
}
