import { CageError } from "../../../core/contract/errors.js";
import { errnoOf, messageOf } from "../../../core/state/state-files.js";
import { HelperBinary } from "../../../core/helper/binary.js";
import { Session } from "../../../core/helper/session.js";
import { loadPolicyData, type PolicyData } from "../../../core/policy/data.js";
import { namePatterns } from "../../../core/policy/secret-names.js";
import { withStore, type Store } from "../store/store.js";
import type { Snapshotter } from "./snapshotter.js";

export interface ToolOptions extends Pick<Snapshotter, "limits" | "signal" | "onProgress"> {
  helper?: HelperBinary | undefined;
  data?: PolicyData | undefined;
}

/** Runs `work` with the store locked. The lock's helper is not a run's, whose death must not cost the snapshot. */
export async function withSnapshotter<Result>(
  store: Store,
  { helper = new HelperBinary(), data = loadPolicyData(), limits, signal, onProgress }: ToolOptions,
  work: (tools: Snapshotter) => Promise<Result>,
): Promise<Result> {
  const session = new Session(helper);
  // This ends a wait for the lock. Once it is held, the work itself watches the signal.
  const abandon = (): void => void session.close();
  signal?.addEventListener("abort", abandon);
  try {
    signal?.throwIfAborted();
    session.addNames(namePatterns(data));
    return await withStore(store, session, () => {
      signal?.removeEventListener("abort", abandon);
      return work({ store, session, data, limits, signal, onProgress });
    });
  } catch (error) {
    signal?.throwIfAborted();
    throw error instanceof CageError ? error : failure(store, error);
  } finally {
    signal?.removeEventListener("abort", abandon);
    await session.close();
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
