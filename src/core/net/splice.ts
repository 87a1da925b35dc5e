import { closeSync, readSync } from "node:fs";

const O_NONBLOCK_CLOEXEC = 0o4000 | 0o2000000;
const F_SETPIPE_SZ = 1031;
const SPLICE_F_NONBLOCK = 2;
const IPPROTO_TCP = 6;
const TCP_CONGESTION = 13;
const EAGAIN = 11;
const PIPE_BYTES = 1024 ** 2;
/** A turn of about a millisecond, so that the event loop stays responsive. */
const ROUNDS = 4;

/**
 * Moves what is waiting on one non-blocking socket to another, inside the kernel. It returns the bytes that it took and
 * could not deliver, which the caller must write next, and throws if either socket has failed.
 */
export type Splice = (from: number, to: number) => Buffer;

/** Node has no `splice`. Loading the foreign function interface takes milliseconds, so only big transfers do. */
export async function loadSplice(): Promise<Splice> {
  const { default: koffi } = await import("koffi");
  const libc = koffi.load(null);
  const pipe2 = libc.func("int pipe2(int *ends, int flags)") as (ends: Int32Array, flags: number) => number;
  const fcntl = libc.func("int fcntl(int fd, int command, int value)") as (...args: number[]) => number;
  const setsockopt = libc.func("int setsockopt(int fd, int level, int name, const char *value, unsigned int length)");
  const splice = libc.func("long splice(int from, void *a, int to, void *b, size_t length, unsigned int flags)");

  const move = (from: number, to: number, length: number): number => {
    const moved = Number(splice(from, null, to, null, length, SPLICE_F_NONBLOCK));
    if (moved < 0 && koffi.errno() !== EAGAIN) throw new Error(`splice failed with errno ${koffi.errno()}`);
    return Math.max(moved, 0);
  };

  // The pipe lives for one turn: big pipes that stay open count against a limit that all of the user's programs share.
  return (from, to) => {
    // The client is on loopback, where the pacing of a default such as BBR only halves the speed.
    setsockopt(to, IPPROTO_TCP, TCP_CONGESTION, "reno", "reno".length);
    const ends = new Int32Array(2);
    if (pipe2(ends, O_NONBLOCK_CLOEXEC) < 0) return Buffer.alloc(0);
    const [outlet = -1, inlet = -1] = ends;
    try {
      fcntl(inlet, F_SETPIPE_SZ, PIPE_BYTES);
      let left = 0;
      for (let round = 0; round < ROUNDS && left === 0; round++) {
        const taken = move(from, inlet, PIPE_BYTES);
        if (taken === 0) break;
        left = taken - move(outlet, to, taken);
      }
      const rest = Buffer.allocUnsafe(left);
      let at = 0;
      while (at < left) at += readSync(outlet, rest, at, left - at, null);
      return rest;
    } finally {
      closeSync(outlet);
      closeSync(inlet);
    }
  };
}
