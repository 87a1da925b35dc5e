// Installers write their hooks and settings anew each time, mostly with the bytes that are there. No call tells in
// advance what will be written, so the program gets a draft, and the protected file is never touched.
import { isSame, readVersion, Refused, type Version } from "../files/versions.js";
import { isBeingWritten, type Draft, type Drafts } from "./drafts.js";
import { HELD_BYTES } from "./holder.js";

/** Without a draft, the program has removed the file and not yet written it again. */
interface Rewrite {
  real: Version | undefined;
  draft: Draft | undefined;
  /** For a file that is missing: the user's own version, which takes the name once the draft has its bytes. */
  model?: Version;
}

interface Outcomes {
  /** The file would have changed. */
  onChange(path: string, real: Version | undefined, wanted: Version | undefined): void;
  onModel(path: string, model: Version): void;
  onRefused(path: string, error: unknown): void;
}

const MOST_FILES = 200;

export class Rewrites {
  readonly #all = new Map<string, Rewrite>();

  constructor(
    private readonly drafts: Drafts,
    private readonly outcomes: Outcomes,
  ) {}

  /** Gives the draft's path, or undefined if there is no such file. */
  open(path: string, thread: number, { truncates }: { truncates: boolean }): string | undefined {
    const real = readVersion(path, HELD_BYTES);
    if (!real) return undefined;
    const earlier = this.#all.get(path);
    const present = earlier?.draft ? this.drafts.read(earlier.draft, HELD_BYTES) : real;
    const isEmpty = truncates || this.isRemoved(path);
    const start = { ...present, content: isEmpty ? Buffer.alloc(0) : present.content };
    return this.#begin(path, { real, draft: this.drafts.openLasting(thread, start) });
  }

  /** The same for a file that is missing. */
  openLike(path: string, thread: number, model: Version): string | undefined {
    const draft = this.drafts.openLasting(thread, { ...model, content: Buffer.alloc(0) });
    return this.#begin(path, { real: undefined, draft, model });
  }

  remove(path: string): boolean {
    const real = readVersion(path, HELD_BYTES);
    if (real) this.#begin(path, { real, draft: undefined });
    return real !== undefined;
  }

  isRemoved(path: string): boolean {
    return this.#all.has(path) && !this.#all.get(path)?.draft;
  }

  /** What was written before no longer counts. */
  forget(path: string): void {
    const draft = this.#all.get(path)?.draft;
    if (draft) this.drafts.discard(draft);
    this.#all.delete(path);
  }

  /**
   * Any process may have a draft open for as long as the run lasts. So a difference counts only at the end, when there is
   * no `asker`. True if a missing file is still being written.
   */
  settle(asker: number | undefined): boolean {
    let isUnderWay = false;
    for (const [path, { real, draft, model }] of [...this.#all]) {
      if (asker && !model) continue;
      try {
        const wanted = draft && this.drafts.read(draft, HELD_BYTES);
        const isLikeModel = model !== undefined && wanted?.content.equals(model.content);
        if (asker && draft && !isLikeModel) {
          isUnderWay ||= isBeingWritten(draft, asker);
          continue;
        }
        if (isLikeModel) this.outcomes.onModel(path, model);
        else if (!isSame(real, wanted)) this.outcomes.onChange(path, real, wanted);
      } catch (error) {
        this.outcomes.onRefused(path, error);
      }
      this.forget(path);
    }
    return isUnderWay;
  }

  #begin(path: string, rewrite: Rewrite): string | undefined {
    this.forget(path);
    if (this.#all.size >= MOST_FILES) {
      if (rewrite.draft) this.drafts.discard(rewrite.draft);
      throw new Refused(`A run may rewrite at most ${MOST_FILES} protected files. Do it outside the cage.`);
    }
    this.#all.set(path, rewrite);
    return rewrite.draft?.file;
  }
}
