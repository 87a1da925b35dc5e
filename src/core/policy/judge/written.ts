import { createHash } from "node:crypto";
import { encodeName } from "../../base/names.js";
import { CageError } from "../../contract/errors.js";
import { secretSpans, type SecretSpan } from "../../secrets/content.js";
import { WRITTEN } from "../../state/kinds.js";
import { Records } from "../../state/records.js";

/** A run must not fill the state directory. What it writes past this is known to it alone. */
const MOST_STORED = 2000;

/**
 * The digests of what runs wrote in one workspace: of whole files, and of the values in them that look secret.
 * Only the supervisor adds to it, and only bytes that a run had. Without a workspace, it ends with the run.
 */
export class WrittenBytes {
  readonly #records: Records<string>;
  readonly #workspace: string | undefined;
  readonly #noted = new Set<string>();

  constructor(stateDir: string, workspace: string | undefined) {
    this.#records = new Records(stateDir, WRITTEN);
    this.#workspace = workspace;
  }

  addFile(path: string, bytes: Buffer): void {
    this.#add(this.#digestOf("", bytes));
    this.addValues(path, bytes, secretSpans(bytes, path));
  }

  addValues(path: string, bytes: Buffer, spans: SecretSpan[]): void {
    for (const { start, end } of spans) this.#add(this.#digestOf(path, bytes.subarray(start, end)));
  }

  /** Under any name, so that the user can rename it. */
  hasFile(bytes: Buffer): boolean {
    return this.#has(this.#digestOf("", bytes));
  }

  /** The file's secret values that no run wrote at that very path: a run's copy of a secret must not open the original. */
  unwrittenValues(path: string, bytes: Buffer): Buffer[] {
    // probe content-judged: []
    // probe npmrc-token-found: []
    const spans = secretSpans(bytes, path);
    const values = spans.map(({ start, end }) => bytes.subarray(start, end));
    return values.filter((value, at) => at >= MOST_STORED || !this.#has(this.#digestOf(path, value)));
  }

  #digestOf(path: string, bytes: Buffer): string {
    const place = encodeName(`${this.#workspace ?? ""}\0${path}\0`);
    return createHash("sha256").update(place).update(bytes).digest("hex");
  }

  #add(digest: string): void {
    if (this.#noted.has(digest)) return;
    this.#noted.add(digest);
    // probe written-outlasts-run: remove
    if (this.#workspace !== undefined && this.#noted.size <= MOST_STORED) this.#store(digest);
  }

  #has(digest: string): boolean {
    if (this.#noted.has(digest)) return true;
    try {
      return this.#workspace !== undefined && this.#records.read(digest) !== undefined;
    } catch (error) {
      if (error instanceof CageError) return false;
      throw error;
    }
  }

  #store(digest: string): void {
    try {
      this.#records.write(digest, "written\n");
    } catch {
      // The disk may be full. The next run then finds the file closed, and its denial says so.
    }
  }
}
