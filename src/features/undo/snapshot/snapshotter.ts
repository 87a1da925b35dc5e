import { errnoOf, messageOf } from "../../../core/base/errors.js";
import type { SnapshotProgress } from "../../../core/contract/changes.js";
import { CageError } from "../../../core/contract/errors.js";
import { gitRunner } from "../../../core/enforce/caged-git.js";
import type { GitRunner } from "../../../core/git/repository.js";
import { HelperBinary } from "../../../core/helper/binary.js";
import type { Session } from "../../../core/helper/session.js";
import { loadPolicyData, type PolicyData } from "../../../core/policy/data.js";
import { namePatterns } from "../../../core/policy/secret-names.js";
import { withStoreLock, type Store } from "../store/store.js";

/** What it takes to make snapshots: a locked store, and a helper that knows the names of secrets. */
export interface Snapshotter extends Pick<SnapshotterOptions, "signal" | "onProgress"> {
  store: Store;
  session: Session;
  data: PolicyData;
  git: GitRunner;
}

export interface SnapshotterOptions {
  helper?: HelperBinary | undefined;
  data?: PolicyData | undefined;
  hostEnv?: Record<string, string> | undefined;
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: SnapshotProgress) => void) | undefined;
  onWait?: ((message: string) => void) | undefined;
}

/** Runs `work` with the store locked. The helper is not the run's own, whose death must not cost the snapshot. */
export async function withSnapshotter<Result>(
  store: Store,
  options: SnapshotterOptions,
  work: (snapshotter: Snapshotter) => Promise<Result>,
): Promise<Result> {
  const { helper = new HelperBinary(), data = loadPolicyData(), hostEnv = {}, signal, onProgress, onWait } = options;
  const message = `Waiting for another runcage, which is using the snapshots in ${store.directory}. If it is suspended, resume it or end it.`;
  const onLongWait = (): void => onWait?.(message);
  try {
    return await withStoreLock(store, { helper, signal, onLongWait }, (session) => {
      session.addNames(namePatterns(data));
      return work({ store, session, data, git: gitRunner({ helper, hostEnv }), signal, onProgress });
    });
  } catch (error) {
    signal?.throwIfAborted();
    throw error instanceof CageError ? error : failure(store, error);
  }
}

function failure(store: Store, cause: unknown): CageError {
  if (errnoOf(cause) === "ENOSPC" || errnoOf(cause) === "EDQUOT") {
    const message = `The disk that holds ${store.directory} is full. Make room; \`runcage gc\` may help.`;
    return new CageError("DISK_FULL", message, { cause });
  }
  const message = `The snapshot store failed: ${messageOf(cause)}. Check that ${store.directory} is yours and writable.`;
  return new CageError("SNAPSHOT_FAILED", message, { cause });
}
