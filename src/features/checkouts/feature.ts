import { CageError } from "../../core/contract/errors.js";
import type { RunSpec } from "../../core/policy/spec.js";
import type { Feature, Hooks } from "../../core/run/feature.js";
import type { HelperBinary } from "../../core/helper/binary.js";

/** Makes a disposable copy of a repository the run's workspace. */
export const checkouts: Feature = {
  hooksFor(spec) {
    if (spec.checkout !== undefined) return hooksIn(spec.checkout, spec);
    if (!spec.patchDigest) return undefined;
    throw new CageError(
      "CONFIG_INVALID",
      "patchDigest needs a checkout, since only that has a patch. Drop it, or pass one.",
    );
  },
  async stores() {
    const { SWEPT_CHECKOUTS, UNFINISHED } = await import("./sweep.js");
    return [SWEPT_CHECKOUTS, UNFINISHED];
  },
};

function hooksIn(id: string, { settings, freshHome, patchDigest }: RunSpec): Hooks {
  let helper: HelperBinary;
  return {
    async enter({ cleanUp, context }) {
      helper = context.helper;
      const { enterCheckout } = await import("./enter.js");
      const { roots, leave } = await enterCheckout(settings, id, helper);
      // These are the first to be registered, so nothing resets or removes the checkout until all else is cleaned up.
      cleanUp.ifNotStarted(leave);
      cleanUp.atEnd(leave);
      return freshHome ? { ...roots, homes: undefined } : roots;
    },
    async prepare({ directories, env }) {
      const { offerIdentity } = await import("./identity.js");
      return { env: offerIdentity(directories.sealed, env) };
    },
    async finish() {
      if (!patchDigest) return {};
      const { digestPatch } = await import("./digest.js");
      return digestPatch(settings, id, helper);
    },
  };
}
