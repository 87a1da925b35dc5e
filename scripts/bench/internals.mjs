// What the benchmark needs that the package does not export. main.mjs bundles it.
export { HelperBinary } from "../../src/helper/binary.js";
export { Session } from "../../src/helper/session.js";
export { loadPolicyData } from "../../src/policy/data.js";
export { namePatterns } from "../../src/policy/secret-names.js";
