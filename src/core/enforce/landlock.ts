import type { PathRule } from "../contract/plan.js";
import type { Layer } from "../helper/plan-message.js";

export interface Landlock {
  command: Layer;
  broker: Layer;
  rights: Record<PathRule["access"], number>;
  /** The rights that a rule on a file, rather than a directory, may hold. */
  fileRights: number;
}

const [EXECUTE, WRITE_FILE, READ_FILE, READ_DIR] = [1 << 0, 1 << 1, 1 << 2, 1 << 3];
const [MAKE_CHAR, MAKE_BLOCK] = [1 << 6, 1 << 11];
const [REFER, TRUNCATE, IOCTL_DEV, RESOLVE_UNIX] = [1 << 13, 1 << 14, 1 << 15, 1 << 16];
const [BIND_TCP, CONNECT_TCP, BIND_UDP, SEND_UDP] = [1, 2, 4, 8];
const [ABSTRACT_SOCKETS, SIGNALS] = [1, 2];

/** What each ABI adds. */
const ABIS: ({ abi: number } & Partial<Layer>)[] = [
  { abi: 1, files: REFER - 1 },
  { abi: 2, files: REFER },
  { abi: 3, files: TRUNCATE },
  { abi: 4, network: BIND_TCP | CONNECT_TCP },
  { abi: 5, files: IOCTL_DEV },
  // probe signals-scoped: without SIGNALS
  { abi: 6, scopes: ABSTRACT_SOCKETS | SIGNALS },
  { abi: 9, files: RESOLVE_UNIX },
  { abi: 10, network: BIND_UDP | SEND_UDP },
];

/** The layers and rights for a kernel. The command gets no rule for any socket: the broker connects and binds for it. */
export function landlockFor(abi: number, openNetwork: boolean): Landlock {
  const known = (field: keyof Layer): number =>
    ABIS.reduce((all, row) => (row.abi <= abi ? all | (row[field] ?? 0) : all), 0);
  const [files, scopes] = [known("files"), known("scopes")];
  return {
    command: { files, network: openNetwork ? 0 : known("network"), scopes },
    broker: { files: files & ~RESOLVE_UNIX, network: 0, scopes },
    rights: {
      list: READ_DIR,
      read: EXECUTE | READ_FILE | READ_DIR,
      write: files & ~(MAKE_CHAR | MAKE_BLOCK | IOCTL_DEV | RESOLVE_UNIX),
      device: files & (READ_FILE | WRITE_FILE | TRUNCATE | IOCTL_DEV),
    },
    fileRights: EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE | IOCTL_DEV,
  };
}
