import type { Action, Row, Test } from "./bpf.js";
import type { FilterFacts } from "./filter-facts.js";

const [O_ACCMODE, O_CREAT, O_NOCTTY, O_TRUNC, O_NONBLOCK, O_PATH, O_TMPFILE_BIT] = [
  3, 0x40, 0x100, 0x200, 0x800, 0x200000, 0x400000,
];
const O_DIRECTORY = { x64: 0x10000, arm64: 0x4000 };
// probe setuid-creation-refused: 0
const SET_ID = 0o6000;
const TRUNCATE_ABI = 3;
/** The mark of `native/preload/marking.h`. */
export const KERNEL_FIRST = 0x52434b46;
const MARKED: Test = { argument: 5, is: [KERNEL_FIRST] };
const [TIOCSPTLCK, TIOCGPTPEER] = [0x40045431, 0x5441];
const [FS_IOC_SETFLAGS, FS_IOC_FSSETXATTR] = [0x40086602, 0x401c5820];
const [FICLONE, FICLONERANGE, IOCTL_TYPE, BTRFS_TYPE] = [0x40049409, 0x4020940d, 0xff00, 0x9400];
/** Set flags (32-bit), version (twice), verity and encryption policy; migrate extents; add and remove encryption keys. */
const INODE_IOCTLS = [0x40046602, 0x40087602, 0x40086604, 0x40806685, 0x800c6613, 0x6609, 0xc0506617, 0xc0406618];

/** The filter's rows for calls that name or change a file. */
// prettier-ignore
export function fileRows(facts: FilterFacts): Row[] {
  // Landlock itself refuses what is not allowed, and the broker only adds.
  const brokerOrAllow: Action = facts.broker ? "broker" : "allow";
  // Landlock does not see the call at all.
  const brokerOrRefuse: Action = facts.broker ? "broker" : "EPERM";
  return [
    ...openRows("open", 1, facts, brokerOrAllow),
    ...openRows("openat", 2, facts, brokerOrAllow),
    { calls: ["openat2"], action: "ENOSYS", reason: "its flags and mode are in memory; callers fall back to openat" },
    { calls: ["creat", "mknod"], when: [{ argument: 1, anyOf: SET_ID }], action: "EPERM", named: "setuid", reason: "no setuid or setgid file" },
    { calls: ["mknodat"], when: [{ argument: 2, anyOf: SET_ID }], action: "EPERM", named: "setuid", reason: "no setuid or setgid file" },
    { calls: ["mkdir", "mkdirat", "symlink", "symlinkat", "unlink", "unlinkat", "rmdir", "rename", "renameat", "renameat2", "link", "linkat"],
      when: [MARKED], action: "allow", reason: "the caller leaves it to Landlock" },
    { calls: ["creat", "mkdir", "mkdirat", "mknod", "mknodat", "symlink", "symlinkat"], action: brokerOrAllow, reason: "new names in carved directories" },
    { calls: ["unlink", "unlinkat", "rmdir", "rename", "renameat", "renameat2", "link", "linkat"], action: brokerOrAllow, reason: "moves in carved directories" },
    { calls: ["execve", "execveat"], action: brokerOrAllow, reason: "a new program needs a spare inode" },
    { calls: ["ioctl"], when: [{ argument: 1, is: [TIOCSPTLCK, TIOCGPTPEER] }], action: brokerOrAllow, reason: "the run's own terminals" },
    { calls: ["truncate"], action: brokerOrAllow, reason: "Landlock sees it from ABI 3, and the floor alone needs 6" },
    { calls: ["chmod", "fchmod", "fchmodat", "fchmodat2", "chown", "lchown", "fchown", "fchownat"], action: brokerOrRefuse, reason: "modes and owners" },
    { calls: ["utime", "utimes", "futimesat", "utimensat"], action: brokerOrRefuse, reason: "times" },
    { calls: ["setxattr", "lsetxattr", "fsetxattr", "removexattr", "lremovexattr", "fremovexattr"], action: brokerOrRefuse, reason: "attributes" },
    { calls: ["ioctl"], when: [{ argument: 1, is: [FS_IOC_SETFLAGS, FS_IOC_FSSETXATTR] }], action: brokerOrRefuse, reason: "file flags" },
    { calls: ["setxattrat", "removexattrat", "file_setattr"], action: "ENOSYS", reason: "new enough that callers fall back" },
    { calls: ["ioctl"], when: [{ argument: 1, is: INODE_IOCTLS }], action: "EPERM", named: "fileSystem", reason: "they change a file through a read-only descriptor" },
    { calls: ["ioctl"], when: [{ argument: 1, is: [FICLONE, FICLONERANGE] }], action: "allow", reason: "a reflink needs a writable descriptor" },
    { calls: ["ioctl"], when: [{ argument: 1, mask: IOCTL_TYPE, is: [BTRFS_TYPE] }], action: "ENOTTY", named: "fileSystem", reason: "a snapshot would copy secrets past their rules" },
  ];
}

// prettier-ignore
function openRows(call: "open" | "openat", flags: number, facts: FilterFacts, brokerOrAllow: Action): Row[] {
  const calls = [call];
  const directory = O_DIRECTORY[facts.architecture];
  const unseenTruncation: Row = { calls, when: [{ argument: flags, mask: O_ACCMODE | O_TRUNC, is: [O_TRUNC] }], action: brokerOrAllow,
    reason: "Landlock does not see a read-only open truncate, so no mark counts" };
  const listing: Row = { calls, when: [{ argument: flags, mask: O_ACCMODE | O_CREAT | O_TRUNC | O_NONBLOCK | O_NOCTTY | directory, is: [O_NONBLOCK | directory] }], action: "allow",
    reason: "glibc's opendir: the broker could only name a refusal, and dash does not retry a glob's open after a signal" };
  return [
    { calls, when: [{ argument: flags, anyOf: O_PATH }], action: "allow", reason: "opens nothing" },
    { calls, when: [{ argument: flags, mask: O_ACCMODE, is: [3] }], action: "EACCES", named: "noAccess", reason: "neither reads nor writes, so Landlock lets it have any file for ioctl" },
    { calls, when: [{ argument: flags, anyOf: O_CREAT | O_TMPFILE_BIT }, { argument: flags + 1, anyOf: SET_ID }], action: "EPERM", named: "setuid", reason: "no setuid or setgid file" },
    ...(facts.brokerLists ? [] : [listing]),
    // probe mark-needs-floor: remove
    ...(facts.landlockAbi < TRUNCATE_ABI ? [unseenTruncation] : []),
    { calls, when: [MARKED], action: "allow", reason: "the caller leaves it to Landlock" },
    { calls, action: brokerOrAllow, reason: "files that lie beneath no rule" },
  ];
}
