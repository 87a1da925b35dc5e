import { createHash } from "node:crypto";
import { readWithoutLinks } from "../../fs/read.js";
import { NAME } from "../../helper/walk.js";
import { secretSpans } from "../../secrets/content.js";
import type { Holes } from "../holes.js";
import { ORDINARY, type Verdict } from "./verdict.js";

const LARGEST_FILE = 1 << 20;

/** Says whether a file is a secret: by its place, then its origin, then its name, then its content. */
export class SecretJudge {
  readonly #holes: Holes;
  readonly #known = new Set<string>();

  constructor(holes: Holes, committed: string[]) {
    this.#holes = holes;
    for (const path of committed) this.runPlaces(path);
  }

  /** By what is at this canonical path now. `flags` are the helper's for its name. */
  verdict(path: string, flags: number): Promise<Verdict> {
    return Promise.resolve(this.#judge(path, flags));
  }

  /** A thread of the run is about to make this file, or to open it for writing. */
  runWrites(path: string, _thread: number): void {
    setTimeout(() => this.runPlaces(path), 10).unref();
  }

  /** The run is about to give a secret's name to this file, which it may read. */
  runPlaces(source: string): void {
    const bytes = readWithoutLinks(source, LARGEST_FILE);
    if (bytes) this.#known.add(digestOf(bytes));
  }

  #judge(path: string, flags: number): Verdict {
    const secrets = this.#holes.allAround(path).filter(({ kind }) => kind === "secret");
    const place = secrets.find((hole) => hole.path !== path || hole.rule !== "secret-name");
    if (place) return { kind: "closed", rule: place.rule };
    const bytes = readWithoutLinks(path, LARGEST_FILE);
    if (bytes && this.#known.has(digestOf(bytes))) return ORDINARY;
    if (flags & NAME.dotenv) return { kind: "dotenv" };
    if (flags & NAME.secret || secrets.length > 0 || !bytes) return { kind: "closed", rule: "secret-name" };
    return secretSpans(bytes, path).length > 0 ? { kind: "blanked", rule: "secret-content" } : ORDINARY;
  }
}

function digestOf(bytes: Buffer): string {
  return createHash("sha256").update(bytes).digest("hex");
}
