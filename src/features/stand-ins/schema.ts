import type * as z from "zod/mini";
import { distinct, matching, reasoned } from "../../core/config/profile-shapes.js";
import { section } from "../../core/config/shapes.js";

const prefix = matching(/^[A-Z_]+_\*$/, 'must be a prefix such as "VITE_*"');

/** `profiles/dotenv.json`. */
export const DOTENV_SCHEMA = section({ published: distinct(reasoned({ names: distinct(prefix) })) });

export type DotenvData = z.infer<typeof DOTENV_SCHEMA>;
