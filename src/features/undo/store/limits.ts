export const GIB = 1 << 30;

/** What one snapshot may hold. */
interface SnapshotLimits {
  entries: number;
  bytes: number;
  fileBytes: number;
  /** Each level holds a descriptor while it is read. */
  depth: number;
}

export const SNAPSHOT_LIMITS: SnapshotLimits = { entries: 500_000, bytes: 4 * GIB, fileBytes: GIB, depth: 2100 };

/** What a workspace's store keeps. `bytes` is what older runs may take beyond the newest. */
export interface Budget {
  runs: number;
  days: number;
  bytes: number;
}

export const BUDGET: Budget = { runs: 20, days: 30, bytes: 4 * GIB };
