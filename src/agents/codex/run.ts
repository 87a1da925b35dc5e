import type { CodexReply, CodexRequest } from "../../core/contract/codex.js";
import { CageError, throwProblems } from "../../core/contract/errors.js";
import type { StartRun } from "../../core/contract/run.js";
import type { Settings } from "../../core/contract/settings.js";
import { resolveLimits } from "../../core/config/limits.js";
import { checkCodexRequest } from "../../core/config/options.js";
import type { Attempt } from "../turn/turn.js";
import { canRenew, obtainAccess, renewAccess, type Access } from "./access.js";
import { checkAttachments } from "../turn/attachments.js";
import { findCodex } from "./binary.js";
import { toollessCatalog } from "./catalog.js";
import { codexSettings } from "./config.js";
import { readExtraArgs, variableProblems } from "./forbidden.js";
import { routeAccess } from "./routing.js";
import { loneTurn, runTurn, type Job, type Role } from "./turn.js";
import { isTokenRejected } from "./verdict.js";

/** Asks a caged Codex, and resolves only to an answer that passed every check. */
export async function runCodex(settings: Settings, start: StartRun, request: CodexRequest): Promise<CodexReply> {
  checkCodexRequest(request);
  return askCodex(settings, start, request, loneTurn(settings, request));
}

export async function askCodex<Reply>(
  settings: Settings,
  start: StartRun,
  request: CodexRequest,
  role: Role<Reply>,
): Promise<Reply> {
  if (request.signal?.aborted) throw new CageError("CANCELLED", "The Codex run was cancelled before it started.");
  const extra = readExtraArgs(codexSettings(settings).extraArgs);
  throwProblems([...extra.problems, ...variableProblems(settings)]);
  const { timeout } = resolveLimits(settings, request.limits);
  if (request.checkout && request.files?.length) {
    const remedy = "Put their text into the prompt, or copy them in with a run of your own";
    throw new CageError("FILES_UNSUPPORTED", `Attachments in a checkout would become part of its patch. ${remedy}.`);
  }
  const deliveries = await checkAttachments(settings, request.files);
  const codex = findCodex(settings);
  const { signal } = request;
  const access = await routeAccess(settings, await obtainAccess(settings, timeout), signal);
  const model = role.session?.model ?? extra.model ?? codexSettings(settings).model;
  const catalog = !settings.traits.runsTools
    ? await toollessCatalog(settings, start, { codex, model, signal })
    : undefined;
  const job: Job<Reply> = { ...role, settings, request, codex, args: extra.args, model, catalog, deliveries };
  const attempt = await runWithRenewal(job, start, access);
  if ("error" in attempt) throw attempt.error;
  return attempt.reply;
}

/** A token can be withdrawn before it expires. Codex would refresh it and go on, but this one cannot, so start anew. */
async function runWithRenewal<Reply>(job: Job<Reply>, start: StartRun, access: Access): Promise<Attempt<Reply>> {
  const first = await runTurn(job, start, access);
  if (!("error" in first) || !isTokenRejected(first.error) || !canRenew(job.settings, access)) return first;
  try {
    const renewed = await renewAccess(job.settings, access);
    // What a tool did must not be done twice.
    return first.toolCalls > 0 ? first : await runTurn(job, start, renewed);
  } catch (error) {
    if (!(error instanceof CageError) || error.started) throw error;
    const { code, message, reason } = error;
    throw new CageError(code, message, { reason, started: true, report: first.error.report });
  }
}
