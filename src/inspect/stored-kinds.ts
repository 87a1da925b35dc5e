import { CODEX_MODELS } from "../agents/codex/catalog.js";
import { CONVERSATIONS } from "../agents/conversation/store.js";
import { UNSHARED } from "../features/ecosystems/unshare.js";
import { INHERITED } from "../features/inherit/agents/record.js";
import { SNAPSHOTS } from "../features/undo/gc.js";
import { GUARD_KINDS } from "../guard/stored/kinds.js";
import { CHECKOUTS } from "../features/checkouts/store.js";
import type { Kind } from "../core/state/kind.js";
import { CORE_KINDS } from "../core/state/kinds.js";

/** The whole table of what lies in `stateDir`. */
export const ALL_KINDS: Kind[] = [
  SNAPSHOTS,

  ...CORE_KINDS,

  CONVERSATIONS,
  CODEX_MODELS,
  INHERITED,
  UNSHARED,

  CHECKOUTS,

  ...GUARD_KINDS,
];
