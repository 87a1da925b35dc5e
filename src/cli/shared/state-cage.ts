import { createCage, type Cage } from "../../index.js";
import { stateDirFrom } from "./config.js";
import type { Flags } from "./flags.js";

/** For work on what is stored. No command runs in this cage, so of the config only `stateDir` counts. */
export async function withStateCage<Result>(flags: Flags, work: (cage: Cage) => Promise<Result>): Promise<Result> {
  const cage = await createCage({ profile: "tools", stateDir: await stateDirFrom(flags) }, { checkPaths: false });
  return work(cage).finally(() => cage.close());
}
