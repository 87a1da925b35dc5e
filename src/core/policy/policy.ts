import type { Warning } from "../contract/errors.js";
import type { Grant } from "../contract/plan.js";
import type { Holes } from "./holes.js";
import type { Site } from "./site.js";
import type { SecretJudge } from "./verdict.js";

/** Who may touch what in one run. It knows nothing of how that is enforced. */
export interface Policy {
  site: Site;
  /** All but the run's own directories. */
  grants: Grant[];
  holes: Holes;
  /** Paths with a secret's name that are none. */
  lifted: string[];
  /** Those of `lifted` that are none only for what they hold now. The user may fill one in, so each open is judged. */
  judged: string[];
  judge: SecretJudge;
  /** Stores what the survey has learnt of the content of files, so that the next one need not read them again. */
  rememberLooks(): void;
  /** The templates of dotenv files, such as `.env.example`. */
  templates: string[];
  /** The start-up files that stay writable, and are listed as planted if a run changes them. */
  watched: string[];
  warnings: Warning[];
  /** What lets the toolchains be found under another HOME. */
  toolchainVariables: Record<string, string>;
  /** Those with a checkout or a git directory in a writable tree. */
  repositories: { checkout?: string; own: string; common: string }[];
}
