// What the benchmark needs that the package does not export. main.mjs bundles it.
export { HelperBinary } from "../../src/core/helper/binary.js";
export { Session } from "../../src/core/helper/session.js";
export { loadPolicyData } from "../../src/core/policy/data.js";
export { namePatterns } from "../../src/core/policy/secret-names.js";
