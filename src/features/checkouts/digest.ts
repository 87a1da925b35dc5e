import { digestOf } from "../../core/audit/canonical.js";
import { messageOf } from "../../core/base/errors.js";
import type { Settings } from "../../core/contract/settings.js";
import type { HelperBinary } from "../../core/helper/binary.js";
import type { Finished } from "../../core/run/feature.js";
import { openCheckout } from "./checkout.js";

/** The report's `patchDigest`, or a warning in its place. */
export async function digestPatch(settings: Settings, id: string, helper: HelperBinary): Promise<Finished> {
  try {
    const checkout = await openCheckout(settings, helper, { id });
    return { report: { patchDigest: digestOf(await checkout.diff()) } };
  } catch (error) {
    const message = `The report has no digest of the patch. ${messageOf(error)}`;
    return { warnings: [{ code: "EVIDENCE_INCOMPLETE", message }] };
  }
}
