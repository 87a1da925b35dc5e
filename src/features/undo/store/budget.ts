export { BUDGET } from "./limits.js";
export { DAY_MS } from "../../../core/state/gc.js";
