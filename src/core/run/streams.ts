import { PassThrough, type Readable, type Writable } from "node:stream";
import type { Session } from "../helper/session.js";

export interface Streams {
  stdin: Writable | null;
  stdout: Readable | null;
  stderr: Readable | null;
  /** Calls back if the input could not be delivered whole, at once if that is known already. */
  onInputLost(callback: () => void): void;
  /** Whether some input is lost or still unsent. */
  inputPending(): boolean;
  destroy(): void;
}

/** The run's standard streams. Input is written at once, so that what fits the buffer is delivered however soon the command exits. */
export function openStreams({ child }: Session, input: string | Uint8Array | undefined): Streams {
  const { stdin } = child;
  let lost = false;
  let sent = input === undefined;
  let notify = (): void => {};
  const lose = (): void => {
    lost = true;
    notify();
  };
  stdin?.on("error", lose);
  if (input !== undefined) {
    stdin?.write(input, (error) => {
      if (error) lose();
      else sent = true;
    });
    stdin?.end();
  }
  return {
    stdin: input === undefined ? stdin : null,
    stdout: retained(child.stdout),
    stderr: retained(child.stderr),
    onInputLost(callback) {
      notify = callback;
      if (lost) callback();
    },
    inputPending: () => lost || !sent,
    destroy() {
      for (const stream of [stdin, child.stdout, child.stderr]) stream?.destroy();
    },
  };
}

// Node throws away what is unread of a child's own streams when the child exits.
function retained(source: Readable | null): Readable | null {
  if (!source) return null;
  const copy = new PassThrough();
  source.on("error", () => {});
  source.once("close", () => copy.end());
  copy.once("close", () => source.destroy());
  return source.pipe(copy, { end: false });
}
