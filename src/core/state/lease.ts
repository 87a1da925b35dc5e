// Node has no flock. So this process opens the lock file, and a helper takes the lock on that very descriptor. The lock
// belongs to the open file, so it outlasts the helper, and the kernel frees it when this process closes it or dies. It
// does not go by pids, and so also holds between containers that share a directory.
import { closeSync, constants, fstatSync, openSync, statSync } from "node:fs";
import { ignoring } from "../base/errors.js";
import { fsPath } from "../base/names.js";
import { CageError } from "../contract/errors.js";
import { HelperBinary } from "../helper/binary.js";
import { withHelper, type Session } from "../helper/session.js";

const DEFAULT_WAIT_MS = 60_000;

export interface LeaseOptions {
  /** Any number of shared leases can be held together. The default is an exclusive one. */
  shared?: boolean | undefined;
  /** How long to wait for other holders: 0 for not at all, or `Infinity`. The default is a minute. */
  waitMs?: number | undefined;
  /** Ends the wait, with its reason. Once the lease is held, it has no effect. */
  signal?: AbortSignal | undefined;
  /** Called once the wait has lasted two seconds. */
  onLongWait?: (() => void) | undefined;
  /** The error for a wait that has run out. */
  busy?: (() => Error) | undefined;
  /** One that has been checked already saves hashing it again. */
  helper?: HelperBinary | undefined;
}

/** Ends a lease. It may be called more than once. */
export type EndLease = () => void;

/**
 * Takes a lease on a directory, or on a file, which is made if need be. Fails with ENOENT if the directory above it is
 * missing, or was removed during the wait.
 */
export function takeLease(path: string, options: LeaseOptions = {}): Promise<EndLease> {
  return acquire(path, options, async (end) => end);
}

export async function withLease<Result>(
  path: string,
  options: LeaseOptions,
  work: () => Result | Promise<Result>,
): Promise<Result> {
  const end = await takeLease(path, options);
  try {
    return await work();
  } finally {
    end();
  }
}

/** For work that needs a helper too: it gets the one that took the lease, which saves starting another. */
export function withLeaseAndHelper<Result>(
  path: string,
  options: LeaseOptions,
  work: (session: Session) => Promise<Result>,
): Promise<Result> {
  return acquire(path, options, (end, session) => work(session).finally(end));
}

/** Calls `use` with the lease held and the helper still there. If `use` succeeds, ending the lease is up to it. */
async function acquire<Result>(
  path: string,
  options: LeaseOptions,
  use: (end: EndLease, session: Session) => Promise<Result>,
): Promise<Result> {
  const { helper = new HelperBinary(), signal } = options;
  for (;;) {
    signal?.throwIfAborted();
    const fd = openLock(path);
    const end = closeOnce(fd);
    const attempt = async (session: Session): Promise<{ result: Result } | undefined> => {
      await waitForLock(session, path, options);
      // The holder before may have removed the file, and a lock on that keeps nobody out.
      // probe lease-on-removed-file: false
      if (!isStillAt(path, fd)) return undefined;
      return { result: await use(end, session) };
    };
    let done: { result: Result } | undefined;
    try {
      done = await withHelper(helper, attempt, [fd, "ignore", "ignore"]);
    } finally {
      if (!done) end();
    }
    if (done) return done.result;
  }
}

async function waitForLock(session: Session, path: string, options: LeaseOptions): Promise<void> {
  const { shared = false, waitMs = DEFAULT_WAIT_MS, signal, onLongWait, busy } = options;
  const giveUp = (): void => void session.close();
  session.onLockWait = () => onLongWait?.();
  signal?.addEventListener("abort", giveUp);
  try {
    if (await session.lease(path, shared, waitMs)) return;
  } finally {
    signal?.removeEventListener("abort", giveUp);
    // The signal's reason takes the place of whatever closing the session has caused.
    signal?.throwIfAborted();
  }
  const message = `Another process holds the lock ${path}. Wait for it to end, or resume it if it is stopped.`;
  throw busy?.() ?? new CageError("STATE_UNAVAILABLE", message);
}

function openLock(path: string): number {
  const flags = constants.O_NOFOLLOW | constants.O_NONBLOCK;
  const file = ignoring(["EISDIR"], () => openSync(fsPath(path), flags | constants.O_RDWR | constants.O_CREAT, 0o600));
  return file ?? openSync(fsPath(path), flags | constants.O_RDONLY | constants.O_DIRECTORY);
}

function isStillAt(path: string, fd: number): boolean {
  const held = fstatSync(fd, { bigint: true });
  const named = statSync(fsPath(path), { bigint: true, throwIfNoEntry: false });
  return named?.ino === held.ino && named.dev === held.dev;
}

function closeOnce(fd: number): EndLease {
  let isOpen = true;
  return () => {
    if (isOpen) closeSync(fd);
    isOpen = false;
  };
}
