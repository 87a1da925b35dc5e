import { isUtf8 } from "node:buffer";

// File names are bytes. A byte that is not part of valid UTF-8 travels as a lone surrogate, U+DC80 to U+DCFF.
const ESCAPE_BASE = 0xdc00;
const ESCAPED_BYTE = /([\udc80-\udcff])/u;

export function decodeName(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  let text = "";
  for (let at = 0; at < bytes.length;) {
    const length = [1, 2, 3, 4].find((size) => isUtf8(bytes.subarray(at, at + size)));
    text += length ? bytes.toString("utf8", at, at + length) : String.fromCharCode(ESCAPE_BASE + bytes.readUInt8(at));
    at += length ?? 1;
  }
  return text;
}

/** Names with a NUL between them. One odd name does not send all the others down the slow path. */
export function decodeNames(bytes: Buffer): string[] {
  if (isUtf8(bytes)) return bytes.toString().split("\0");
  return bytes
    .toString("latin1")
    .split("\0")
    .map((name) => decodeName(Buffer.from(name, "latin1")));
}

export function encodeName(text: string): Buffer {
  if (text.isWellFormed()) return Buffer.from(text);
  const parts = text.split(ESCAPED_BYTE);
  return Buffer.concat(
    parts.map((part, at) => (at % 2 ? Buffer.of(part.charCodeAt(0) - ESCAPE_BASE) : Buffer.from(part))),
  );
}

/** A path in the form that `node:fs` needs. */
export function fsPath(path: string): string | Buffer {
  return path.isWellFormed() ? path : encodeName(path);
}

/** Whether `path` is `directory` or lies beneath it. Both are absolute and canonical. */
export function isWithin(path: string, directory: string): boolean {
  const { length } = directory;
  if (path.length <= length) return path === directory;
  // This is asked very often, and one character settles most cases. V8's `startsWith` takes twice as long as this search.
  return (path[length] === "/" || directory === "/") && path.lastIndexOf(directory, 0) === 0;
}
