/** A repository to copy, or the id of a checkout that exists. */
export type CheckoutRequest =
  | {
      /** A checkout, a linked worktree or a bare repository on this machine. */
      repo: string;
      /** A branch, a tag or a commit. Default `HEAD`. */
      ref?: string | undefined;
      /** It is removed once this process has gone, by `gc` or with the next temporary one. Its patch is saved first. */
      temporary?: boolean | undefined;
    }
  | { id: string };

/** A disposable copy of a repository. It outlives its cage, until `dispose()` or `gc`. */
export interface Checkout {
  readonly id: string;
  /** Whatever a run leaves here is untrusted, `.git` included. */
  readonly path: string;
  /** The commit that it started from. */
  readonly baseCommit: string;
  /** All work since `baseCommit` or the last `mark()`, committed or not, as a patch that `git apply` takes. */
  diff(): Promise<Buffer>;
  /** Makes the present content the base of later patches. */
  mark(): Promise<void>;
  /** Makes a temporary checkout outlast this process. */
  keep(): Promise<void>;
  /** Makes it as it was when new. Rejects with `CHECKOUT_BUSY` while a run uses it. */
  reset(): Promise<void>;
  /** Removes it, if it is still there. Rejects with `CHECKOUT_BUSY` while a run uses it. */
  dispose(): Promise<void>;
}
