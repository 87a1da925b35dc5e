// What the user is told about the calls that the filter refuses. The filter hands such a call to the broker with its place
// in this table, and the broker reports that place and the call's number. See native/broker/refusals.c.
import type { RuleName } from "../policy/rules.js";
import { ARCHITECTURES, SYSCALLS, type Architecture } from "./syscalls.js";

interface Refusal {
  /** Follows the call's name, where only some uses of the call are refused. */
  use?: string;
  /** Default: `system-call`. */
  rule?: RuleName;
  remedy: string;
}

export type RefusalName = keyof typeof REFUSALS;

/** The rule under which the broker reports them all. */
export const FILTER_RULE = "system-call";

const OUTSIDE = "Do this outside the cage.";
const TURN_OFF = "If it is a program's own sandbox, turn that off. Run containers outside the cage.";

// prettier-ignore
const REFUSALS = {
  memoryFile: { remedy: "A run cannot make a file in memory, since the cage's rules would not cover code in it. Use a file in $TMPDIR." },
  descriptorRun: { use: "of a descriptor", remedy: "A run cannot start a program by its descriptor, as fexecve does. Start it by its path." },
  processInsides: { remedy: `A run cannot reach into a process's memory or descriptors. ${OUTSIDE}` },
  ring: { remedy: "A run has no io_uring, whose operations would pass the cage unseen. Set the program to use ordinary I/O." },
  kernelWatch: { remedy: `A run cannot watch or stall the kernel, as profilers do. ${OUTSIDE}` },
  keyring: { remedy: `A run cannot use the kernel's keyrings, which hold your credentials. ${OUTSIDE}` },
  mount: { remedy: `A run cannot mount anything, or change its root. ${TURN_OFF}` },
  namespace: { use: "for a namespace", remedy: `A run cannot make or enter a namespace. ${TURN_OFF}` },
  administration: { remedy: `A run cannot administer the machine, or reach its hardware. ${OUTSIDE}` },
  handle: { remedy: "A run cannot use file handles, which need no path. Open the file by its path." },
  queue: { remedy: "A run has no POSIX message queues, which the whole machine shares. Use a pipe or a Unix socket." },
  descriptorSignal: { use: "for signal-driven I/O", remedy: "A run cannot use signal-driven I/O, which could reach other programs. Use poll or epoll." },
  lease: { use: "for a file lease", remedy: "A run cannot take a lease, which would stall other programs. Use a lock." },
  terminal: { use: "to control the terminal", remedy: `A run cannot type into your terminal, or take it over. ${OUTSIDE}` },
  processGroup: { use: "for a group or a user", rule: "outside-process", remedy: "That could reach processes outside the cage. Name one process at a time." },
  setuid: { use: "with a setuid or setgid mode", rule: "setuid", remedy: "A run cannot make a file with the setuid or setgid bit. No flag opens it." },
  noAccess: { use: "for neither reading nor writing", remedy: "A run cannot open a file for ioctl alone. Open it for reading or writing." },
  fileSystem: { use: "to the file system", remedy: `A run cannot manage subvolumes, encryption, verity or inode versions. ${OUTSIDE}` },
  unixDatagram: { use: "for Unix datagrams", rule: "unix-socket", remedy: "Such a socket could send to any program's, such as the system log. Use SOCK_STREAM or SOCK_SEQPACKET." },
  noUnixSockets: { use: "for a Unix socket", rule: "unix-socket", remedy: 'This run has no Unix sockets. Set unixSockets to "own", or pass --unix-sockets own.' },
  protocol: { use: "for neither TCP nor UDP", remedy: `A run has no raw, ICMP, SCTP or MPTCP sockets, so ping does not work. ${OUTSIDE}` },
  family: { use: "of a closed family", remedy: `A run has only Unix, internet and routing sockets: none for packets, devices, audit or crypto. ${OUTSIDE}` },
  fastOpen: { use: "with TCP Fast Open", remedy: "A run has to connect before it sends. Turn TCP Fast Open off in the program." },
  multicast: { use: "to join a multicast group", rule: "network", remedy: "Multicast needs an open network. Pass --net open." },
} satisfies Record<string, Refusal>;

const NAMES = Object.keys(REFUSALS) as RefusalName[];

export function placeOf(name: RefusalName): number {
  return NAMES.indexOf(name);
}

/** `reported` is the broker's "PLACE NUMBER". */
export function describeRefusal(
  reported: string,
  architecture: Architecture,
): { target: string; rule: string; remedy: string } {
  const [place, number] = reported.split(" ").map(Number);
  const { use, rule = FILTER_RULE, remedy }: Refusal = REFUSALS[NAMES[place as number] as RefusalName];
  const { column } = ARCHITECTURES[architecture];
  const [call] = Object.entries(SYSCALLS).find(([, numbers]) => numbers[column] === number) ?? [String(number)];
  return { target: use ? `${call} ${use}` : call, rule, remedy };
}
