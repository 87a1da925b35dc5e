import { messageOf } from "../../../core/base/errors.js";
import type { SnapshotProgress } from "../../../core/contract/changes.js";
import { CageError, diskFull, isDiskFullError } from "../../../core/contract/errors.js";
import { gitRunner } from "../../../core/enforce/caged-git.js";
import type { GitProgram, GitRunner } from "../../../core/git/repository.js";
import { HelperBinary } from "../../../core/helper/binary.js";
import type { Session } from "../../../core/helper/session.js";
import { readProfileData } from "../../../core/installation.js";
import { loadPolicyData, type PolicyData } from "../../../core/policy/data.js";
import { namePatterns } from "../../../core/policy/secret-names.js";
import { makeRoom } from "../store/room.js";
import { withStoreLock, type Store } from "../store/store.js";
import type { UndoProfile } from "./profile.js";

/** What it takes to make snapshots: a locked store, and a helper that knows the names of secrets. */
export interface Snapshotter extends Pick<SnapshotterOptions, "signal" | "onProgress"> {
  store: Store;
  session: Session;
  data: PolicyData;
  profile: UndoProfile;
  git: GitRunner;
}

export interface SnapshotterOptions {
  helper?: HelperBinary | undefined;
  data?: PolicyData | undefined;
  hostEnv?: Record<string, string> | undefined;
  /** The user's own git. The default is the system's. */
  program?: GitProgram | undefined;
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
  const {
    helper = new HelperBinary(),
    data = loadPolicyData(),
    hostEnv = {},
    program,
    signal,
    onProgress,
    onWait,
  } = options;
  const message = `Waiting for another runcage, which is using the snapshots in ${store.directory}. If it is suspended, resume it or end it.`;
  // probe snapshot-tells-of-wait: undefined
  const onLongWait = (): void => onWait?.(message);
  try {
    return await withStoreLock(store, { helper, signal, onLongWait }, (session) => {
      session.addNames(namePatterns(data));
      store.objects.room = makeRoom(store);
      const profile = readProfileData<UndoProfile>("undo");
      return work({ store, session, data, profile, git: gitRunner({ helper, hostEnv, program }), signal, onProgress });
    });
  } catch (error) {
    signal?.throwIfAborted();
    throw error instanceof CageError ? error : failure(store, error);
  }
}

function failure(store: Store, cause: unknown): CageError {
  if (isDiskFullError(cause)) return diskFull(store.directory, { cause });
  const message = `The snapshot store failed: ${messageOf(cause)}. Check that ${store.directory} is yours and writable.`;
  return new CageError("SNAPSHOT_FAILED", message, { cause });
}
