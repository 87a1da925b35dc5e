import { Transform } from "node:stream";

/** Overwrites a key in a body as it streams. The length stays, so `Content-Length` holds. */
export function maskStream(key: string): Transform {
  let held = "";
  return new Transform({
    transform(chunk: Buffer, _encoding, done): void {
      const text = maskText(held + chunk.toString("latin1"), key);
      const ready = text.length - overlap(text, key);
      held = text.slice(ready);
      done(null, Buffer.from(text.slice(0, ready), "latin1"));
    },
    flush(done): void {
      done(null, Buffer.from(held, "latin1"));
    },
  });
}

export function maskText(text: string, key: string): string {
  return text.replaceAll(key, "*".repeat(key.length));
}

/** How much of the text's end could be the key's start. Only that waits, so a line or an event never does. */
function overlap(text: string, key: string): number {
  const first = key.charAt(0);
  let at = text.indexOf(first, Math.max(0, text.length - key.length + 1));
  while (at >= 0 && !key.startsWith(text.slice(at))) at = text.indexOf(first, at + 1);
  return at < 0 ? 0 : text.length - at;
}
