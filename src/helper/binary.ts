import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../config/installation.js";
import { CageError } from "../base/errors.js";

/** The helper's binary, checked against the digest that the build left beside it. */
export class HelperBinary {
  readonly path: string;
  #stamp = "";
  #digest = "";

  constructor(directory: string = join(packageRoot, "dist", "native", process.arch)) {
    this.path = join(directory, "runcage-helper");
  }

  /** Returns its digest. The file is read again whenever it has changed. */
  verify(): string {
    try {
      const { ino, size, ctimeMs } = statSync(this.path);
      const stamp = `${ino} ${size} ${ctimeMs}`;
      if (stamp === this.#stamp) return this.#digest;
      const digest = createHash("sha256").update(readFileSync(this.path)).digest("hex");
      if (digest !== readFileSync(`${this.path}.sha256`, "utf8").trim())
        throw new Error("it does not match its digest");
      this.#stamp = stamp;
      return (this.#digest = `sha256:${digest}`);
    } catch (cause) {
      throw invalidHelper(this.path, cause);
    }
  }
}

export function invalidHelper(path: string, cause: unknown): CageError {
  const detail = cause instanceof Error ? cause.message : String(cause);
  const remedy = "Reinstall runcage, or run `npm run build` in its checkout. It needs Linux on x86-64 or arm64.";
  return new CageError("HELPER_INVALID", `The helper ${path} cannot be used: ${detail}. ${remedy}`, { cause });
}
