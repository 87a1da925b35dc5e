import { acceptHeld, heldChanges } from "../guard/held/accept.js";
import { ACCEPT_OPTIONS, HELD_OPTIONS, checkOptions } from "../core/config/options.js";
import type { AcceptOptions, AcceptResult, HeldChanges, HeldChoice } from "../core/contract/held.js";

export function heldIn(stateDir: string, choice: HeldChoice): HeldChanges {
  checkOptions(choice, HELD_OPTIONS);
  return heldChanges(stateDir, choice);
}

export function acceptIn(stateDir: string, options: AcceptOptions): Promise<AcceptResult> {
  checkOptions(options, ACCEPT_OPTIONS);
  return acceptHeld(stateDir, options);
}
