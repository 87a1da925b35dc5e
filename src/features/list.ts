import type { Feature } from "../core/run/feature.js";
import { checkouts } from "./checkouts/feature.js";
import { ecosystems } from "./ecosystems/feature.js";
import { forges } from "./forges/feature.js";
import { inherit } from "./inherit/feature.js";
import { movedProject } from "./moved-project/feature.js";
import { standIns } from "./stand-ins/feature.js";
import { undo } from "./undo/feature.js";

/**
 * Each hook is called in this order. Checkouts and ecosystems add to the variables that were inherited, and undo comes last so that
 * its snapshot has the disk as the command finds it.
 */
export const FEATURES: Feature[] = [movedProject, inherit, checkouts, forges, ecosystems, standIns, undo];
