import type { HelperBinary } from "../../core/helper/binary.js";
import type { Baseline } from "../planted/planted.js";
import type { Marker } from "./history/markers.js";

/** The run whose changes to protected paths are vetted. */
export interface VettedRun {
  id: string;
  startedAt: string;
  workspace: string;
  privateDirectory: string;
  baseline: Baseline;
  markers: Marker[];
  helper: HelperBinary;
}
