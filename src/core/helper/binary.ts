import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../base/digest.js";
import { packageRoot } from "../installation.js";
import { messageOf } from "../base/errors.js";
import { CageError } from "../contract/errors.js";

/** The helper's binary and the preloaded library, each checked against the digest that the build left beside it. */
export class HelperBinary {
  readonly path: string;
  readonly #preloadPath: string;
  #stamp = "";
  #digest = "";
  #preload: Buffer | undefined;

  constructor(directory: string = join(packageRoot, "dist", "native", process.arch)) {
    this.path = join(directory, "runcage-helper");
    this.#preloadPath = join(directory, "runcage-preload.so");
  }

  /** Returns its digest. The files are read again whenever the helper has changed. */
  verify(): string {
    const stamp = stampOf(this.path);
    if (stamp === this.#stamp) return this.#digest;
    const { digest } = readChecked(this.path);
    // probe library-checked: readFileSync(this.#preloadPath)
    this.#preload = readChecked(this.#preloadPath).bytes;
    this.#stamp = stamp;
    this.#digest = `sha256:${digest}`;
    return this.#digest;
  }

  /** The library that goes with the helper, as it was checked. */
  preload(): Buffer {
    if (!this.#preload) this.verify();
    return this.#preload as Buffer;
  }
}

export function invalidHelper(path: string, cause: unknown): CageError {
  const remedy = "Reinstall runcage, or run `npm run build` in its checkout. It needs Linux on x86-64 or arm64.";
  return new CageError("HELPER_INVALID", `The helper ${path} cannot be used: ${messageOf(cause)}. ${remedy}`, {
    cause,
  });
}

function stampOf(path: string): string {
  try {
    const { ino, size, ctimeMs } = statSync(path);
    return `${ino} ${size} ${ctimeMs}`;
  } catch (cause) {
    throw invalidHelper(path, cause);
  }
}

function readChecked(path: string): { bytes: Buffer; digest: string } {
  try {
    const bytes = readFileSync(path);
    const digest = sha256(bytes);
    // probe helper-digest-checked: false
    if (digest !== readFileSync(`${path}.sha256`, "utf8").trim()) throw new Error("it does not match its digest");
    return { bytes, digest };
  } catch (cause) {
    throw invalidHelper(path, cause);
  }
}
