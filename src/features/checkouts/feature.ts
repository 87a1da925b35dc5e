import type { Feature } from "../../core/run/feature.js";

/** Makes a disposable copy of a repository the run's workspace. */
export const checkouts: Feature = {
  hooksFor({ settings, checkout, freshHome }) {
    if (checkout === undefined) return undefined;
    return {
      async enter({ cleanUp, context }) {
        const { enterCheckout } = await import("./enter.js");
        const { roots, leave } = await enterCheckout(settings, checkout, context.helper);
        // These are the first to be registered, so nothing resets or removes the checkout until all else is cleaned up.
        cleanUp.ifNotStarted(leave);
        cleanUp.atEnd(leave);
        return freshHome ? { ...roots, homes: undefined } : roots;
      },
    };
  },
  async stores() {
    const { CHECKOUTS } = await import("./store.js");
    return [CHECKOUTS];
  },
};
