import { randomBytes } from "node:crypto";
import { fstatSync } from "node:fs";
import { CageError, throwProblems, type Warning } from "../contract/errors.js";
import type { RunRequest, Stdio } from "../contract/run.js";
import { missingKeys, specOf } from "../policy/spec.js";
import { CleanUp } from "./clean-up.js";
import type { CageContext, Run } from "./context.js";
import { hooksOf } from "./feature.js";
import { LimitStop } from "./limit-stop.js";

/** The major number of /dev/null and its kin. */
const MEMORY_DEVICES = 1;

const NO_REQUESTS: Warning = {
  code: "NO_EFFECT",
  message: "limits.requests counts nothing in this run, which has no key. It still holds for an agent's turns.",
};

/** Decides what is to run. It starts nothing and makes nothing. */
export async function resolve(context: CageContext, request: RunRequest, signal: AbortSignal): Promise<Run> {
  const spec = specOf(context.settings, request);
  throwProblems(missingKeys(spec));
  const stdio = stdioOf(request);
  const isLimitIdle = spec.limits.requests !== undefined && spec.injections.length === 0;
  const warnings: Warning[] = isLimitIdle ? [NO_REQUESTS] : [];
  return {
    id: randomBytes(10).toString("hex"),
    context,
    spec,
    request,
    hooks: [...(request.hooks ?? []), ...hooksOf(context.features, spec)],
    stdio,
    onTerminal: await hasTerminal(stdio),
    signal,
    limit: new LimitStop(),
    cleanUp: new CleanUp(),
    warnings,
    warn(code, message) {
      if (!warnings.some((warning) => warning.code === code)) warnings.push({ code, message });
    },
  };
}

function stdioOf({ stdio = "pipe" }: RunRequest): Stdio[] {
  return Array.isArray(stdio) ? stdio : [stdio, stdio, stdio];
}

async function hasTerminal(streams: Stdio[]): Promise<boolean> {
  const inherited = streams.map((stream, fd) => (stream === "inherit" ? fd : stream));
  const devices = inherited.filter((stream) => typeof stream === "number").filter(mayBeTerminal);
  // Loading node:tty costs more than that first look.
  if (devices.length === 0) return false;
  const { isatty } = await import("node:tty");
  return devices.some(isatty);
}

function mayBeTerminal(fd: number): boolean {
  try {
    const stats = fstatSync(fd);
    return stats.isCharacterDevice() && stats.rdev >> 8 !== MEMORY_DEVICES;
  } catch {
    throw new CageError("CONFIG_INVALID", `stdio names descriptor ${fd}, which is not open. Pass an open one.`);
  }
}
