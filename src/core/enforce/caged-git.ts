import { collect } from "../base/collect.js";
import { messageOf } from "../base/errors.js";
import { CageError } from "../contract/errors.js";
import type { GitProgram, GitResult, GitRunner } from "../git/repository.js";
import { HelperBinary } from "../helper/binary.js";
import { readFeatures } from "../helper/features.js";
import { withHelper, type Session } from "../helper/session.js";
import { usersGit } from "../policy/git/open.js";
import type { Site } from "../policy/site.js";
import { gitLaunch, type GitRequest } from "./caged-git-plan.js";

interface RunnerOptions {
  /** The supervisor's variables, of which only the cap on the Landlock ABI counts. */
  hostEnv?: Record<string, string>;
  helper?: HelperBinary;
  /** By default, the system's git. */
  program?: GitProgram | undefined;
}

const DEFAULT_LIMITS = { timeoutMs: 60_000, maxOutputBytes: 64 << 20 };
const LOWEST_ABI = 2;
const TOO_OLD = /unknown repository extension|unknown index extension/;

/**
 * Runs git on files that a run may have written, without network and without the user's config. Whatever such a
 * repository makes git run is in the same cage, so the answer is input, to be trusted no more than the files.
 */
export function gitRunner({ helper = new HelperBinary(), hostEnv = {}, program }: RunnerOptions): GitRunner {
  return async (command) => {
    const request = { ...DEFAULT_LIMITS, ...command, program };
    const work = (session: Session): Promise<GitResult> =>
      runIn(session, request, hostEnv).finally(() => session.child.stdin?.destroy());
    try {
      return await withHelper(helper, work, ["pipe", "pipe", "pipe"]);
    } catch (cause) {
      if (cause instanceof CageError) throw cause;
      throw new CageError("GIT_FAILED", `git could not be run on ${command.cwd}: ${messageOf(cause)}.`, { cause });
    }
  };
}

/**
 * The system's git, until that meets a format which it does not know, such as reftable. From then on it is the git on the
 * user's PATH, which is not the first choice since it may be a wrapper that cannot run in so narrow a cage.
 */
export function siteGit(site: Site, helper: HelperBinary = new HelperBinary()): GitRunner {
  const options = { helper, hostEnv: site.settings.hostEnv };
  const system = gitRunner(options);
  let newer: GitRunner | undefined;
  return async (command) => {
    if (newer) return newer(command);
    const result = await system(command);
    const program = result.exitCode !== 0 && TOO_OLD.test(result.stderr) ? usersGit(site.afresh()) : undefined;
    if (!program) return result;
    newer = gitRunner({ ...options, program });
    return newer(command);
  };
}

async function runIn(session: Session, request: GitRequest, hostEnv: Record<string, string>): Promise<GitResult> {
  const { stdin, stdout, stderr } = session.child;
  const output = Promise.all([collect(stdout), collect(stderr)]);
  const { landlockAbi } = await readFeatures(session, hostEnv);
  if (landlockAbi < LOWEST_ABI) {
    throw new CageError("LANDLOCK_UNAVAILABLE", "git cannot be caged without Landlock. See `runcage doctor`.");
  }
  // git may have its answer before it has read everything.
  stdin?.on("error", () => {}).end(request.input);
  const run = session.prepare(gitLaunch(request, landlockAbi));
  const { ending } = await run();
  if (ending.outcome === "timeout") throw new Error(`it took more than ${request.timeoutMs} ms`);
  if (ending.outcome === "output-limit") throw new Error(`it printed more than ${request.maxOutputBytes} bytes`);
  if (ending.outcome !== "exited") throw new Error("it was killed");
  const [out, err] = await output;
  return { exitCode: ending.exitCode, stdout: out, stderr: err.toString() };
}
