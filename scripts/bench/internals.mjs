// What the benchmark needs that the package does not export. main.mjs bundles it.
export { HelperBinary } from "../../src/kernel/helper.js";
export { Session } from "../../src/kernel/session.js";
export { walk } from "../../src/kernel/walk.js";
export { loadPolicyData } from "../../src/policy/data.js";
export { namePatterns } from "../../src/policy/secret-names.js";
