import { randomBytes } from "node:crypto";
import { throwProblems } from "../contract/errors.js";
import type { RunRequest, Stdio } from "../contract/run.js";
import { missingKeys, specOf, type RunSpec } from "../policy/spec.js";
import { CleanUp } from "./clean-up.js";
import type { CageContext } from "./context.js";
import { hasTerminal, stdioOf } from "./request.js";

/** What every step of one run starts from. */
export interface Run {
  readonly id: string;
  readonly context: CageContext;
  readonly spec: RunSpec;
  /** For its input and its callbacks. What it asks of the cage is in `spec`. */
  readonly request: Pick<
    RunRequest,
    "input" | "prepare" | "collect" | "onSuspend" | "onWait" | "onSnapshotProgress" | "onDenial" | "approve"
  >;
  readonly stdio: Stdio[];
  readonly onTerminal: boolean;
  /** Aborted by the caller's own signal, by `stop`, and when the cage closes. */
  readonly signal: AbortSignal;
  readonly cleanUp: CleanUp;
}

/** Decides what is to run. It starts nothing and makes nothing. */
export async function resolve(context: CageContext, request: RunRequest, signal: AbortSignal): Promise<Run> {
  const spec = specOf(context.settings, request);
  throwProblems(missingKeys(spec));
  const stdio = stdioOf(request);
  const onTerminal = await hasTerminal(stdio);
  const id = randomBytes(10).toString("hex");
  return { id, context, spec, request, stdio, onTerminal, signal, cleanUp: new CleanUp() };
}
