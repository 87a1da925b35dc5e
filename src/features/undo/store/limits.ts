export const GIB = 1 << 30;

export interface Size {
  entries: number;
  bytes: number;
}

/** What one snapshot may hold. */
interface SnapshotLimits extends Size {
  fileBytes: number;
  /** Each level holds a descriptor while it is read. */
  depth: number;
}

export const SNAPSHOT_LIMITS: SnapshotLimits = { entries: 500_000, bytes: 4 * GIB, fileBytes: GIB, depth: 2100 };

/** Up to which size a directory that git ignores is saved. */
export const IGNORED_LIMITS: Record<"each" | "together", Size> = {
  each: { entries: 50_000, bytes: GIB },
  together: { entries: 200_000, bytes: 2 * GIB },
};

/** What a workspace's store keeps. `bytes` is what older runs may take beyond the newest. */
export interface Budget {
  runs: number;
  days: number;
  bytes: number;
}

export const BUDGET: Budget = { runs: 20, days: 30, bytes: 4 * GIB };
