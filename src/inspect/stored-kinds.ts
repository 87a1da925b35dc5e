import { CODEX_MODELS } from "../agents/codex/catalog.js";
import { LOGINS } from "../agents/route/kept-logins.js";
import { SWEPT_CONVERSATIONS } from "../agents/conversation/sweep.js";
import type { Kind } from "../core/state/kind.js";
import { CORE_KINDS } from "../core/state/kinds.js";
import { FEATURES } from "../features/list.js";
import { GUARD_KINDS } from "../guard/stored/kinds.js";

/** The whole table of what lies in `stateDir`, in the order in which `gc` sweeps it. */
export async function allKinds(): Promise<Kind[]> {
  const kinds = [...CORE_KINDS, SWEPT_CONVERSATIONS, CODEX_MODELS, LOGINS, ...GUARD_KINDS];
  for (const feature of FEATURES) kinds.push(...((await feature.stores?.()) ?? []));
  return kinds;
}
