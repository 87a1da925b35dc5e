import { onTestFinished } from "vitest";
import { openCage } from "../../src/cage.js";
import { resolveSettings } from "../../src/core/config/settings.js";
import { HelperBinary } from "../../src/core/helper/binary.js";
import { makeHome, writeFiles } from "./home.js";

export { CLI } from "./home.js";
export const SLOW = process.env.RUNCAGE_TEST_SLOW === "1";
const { RUNCAGE_MAX_LANDLOCK_ABI, RUNCAGE_TEST_HELPER, RUNCAGE_TEST_NO_PRELOAD } = process.env;
/** A config under which every call goes to the broker, as a static program's does. */
export const NO_PRELOAD = { env: { set: { LD_PRELOAD: "" } } };
/** A config with the library, also in the pass of the suite that does without it. */
export const WITH_PRELOAD = { env: {} };

/** Fewer rounds in an emulated guest, and when the suite is repeated for another kernel. */
export function rounds(count) {
  return Math.ceil(count / (SLOW ? 50 : process.env.RUNCAGE_TEST_QUICK === "1" ? 5 : 1));
}

/** A cage in a made-up home, closed when the test ends. `sh` runs a bash script in it. Reading `.env` fails there. */
export async function cageIn(place, config = {}, { env: more, resolveHost, cwd = place.project } = {}) {
  const env = { ...place.env, ...(RUNCAGE_MAX_LANDLOCK_ABI && { RUNCAGE_MAX_LANDLOCK_ABI }), ...more };
  const usual = { scope: "off", dotenv: "closed", ...(RUNCAGE_TEST_NO_PRELOAD === "1" && NO_PRELOAD) };
  const settings = resolveSettings({ ...usual, ...config }, { cwd, env });
  const cage = await openCage(settings, { resolveHost, helper: new HelperBinary(RUNCAGE_TEST_HELPER) });
  onTestFinished(() => cage.close());
  return { ...place, env, settings, cage, sh: (script, options) => cage.run(["bash", "-c", script], options) };
}

/** The same in a fresh home, with `files` added to its project. */
export function setUp(config = {}, { files = {}, ...options } = {}) {
  const place = makeHome();
  writeFiles(place.project, files);
  return cageIn(place, config, options);
}
