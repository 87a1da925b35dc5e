import type { Readable } from "node:stream";
import { CageError } from "../contract/errors.js";
import type { GitCommand, GitProgram, GitResult, GitRunner } from "../git/repository.js";
import { HelperBinary } from "../helper/binary.js";
import { readFeatures } from "../helper/features.js";
import { Session } from "../helper/session.js";
import { gitLaunch } from "./caged-git-plan.js";

export interface GitRequest extends GitCommand {
  /** The supervisor's variables, of which only the cap on the Landlock ABI counts. */
  hostEnv?: Record<string, string>;
  helper?: HelperBinary;
  /** By default, the system's git. */
  program?: GitProgram | undefined;
}

const DEFAULT_LIMITS = { timeoutMs: 60_000, maxOutputBytes: 64 << 20 };
const LOWEST_ABI = 2;

/** What core/git runs its commands with. */
export function gitRunner({ helper, hostEnv, program }: Pick<GitRequest, "helper" | "hostEnv" | "program">): GitRunner {
  return (command) => cagedGit({ ...command, helper, hostEnv, program });
}

/**
 * Runs the system's git on files that a run may have written, without network and without the user's config. Whatever
 * such a repository makes git run is in the same cage, so the answer is input, to be trusted no more than the files.
 * Resolves with any exit code. Rejects with `GIT_FAILED` if git did not start or did not end by itself.
 */
export async function cagedGit(request: GitRequest): Promise<GitResult> {
  const session = new Session(request.helper ?? new HelperBinary(), ["pipe", "pipe", "pipe"]);
  try {
    return await runIn(session, { ...DEFAULT_LIMITS, ...request });
  } catch (cause) {
    if (cause instanceof CageError) throw cause;
    const message = `git could not be run on ${request.cwd}: ${(cause as Error).message}.`;
    throw new CageError("GIT_FAILED", message, { cause });
  } finally {
    session.child.stdin?.destroy();
    await session.close();
  }
}

/** Its stdout, for a command that has to succeed. */
export async function cagedGitOutput(request: GitRequest): Promise<Buffer> {
  const { exitCode, stdout, stderr } = await cagedGit(request);
  if (exitCode === 0) return stdout;
  const said = JSON.stringify(stderr.trim().slice(0, 500));
  throw new CageError("GIT_FAILED", `git ended with status ${exitCode} in ${request.cwd}, saying ${said}.`);
}

async function runIn(session: Session, request: GitRequest & typeof DEFAULT_LIMITS): Promise<GitResult> {
  const { stdin, stdout, stderr } = session.child;
  const output = Promise.all([collect(stdout), collect(stderr)]);
  const { landlockAbi } = await readFeatures(session, request.hostEnv ?? {});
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

function collect(stream: Readable | null): Promise<Buffer> {
  const chunks: Buffer[] = [];
  return new Promise((resolve) => {
    stream?.on("data", (chunk: Buffer) => chunks.push(chunk)).on("error", () => {});
    stream?.once("close", () => resolve(Buffer.concat(chunks)));
  });
}
