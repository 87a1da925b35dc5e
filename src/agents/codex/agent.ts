import { join } from "node:path";
import { resolveLimits } from "../../core/config/limits.js";
import { checkCodexRequest } from "../../core/config/options.js";
import type { CodexEvent, CodexReply, CodexRequest } from "../../core/contract/codex.js";
import { CageError, throwProblems } from "../../core/contract/errors.js";
import type { CommandChanges, CommandToPrepare, StartRun } from "../../core/contract/run.js";
import type { Settings } from "../../core/contract/settings.js";
import { asDiskError } from "../shared/disk.js";
import type { Agent, Launch, Turn } from "../turn/agent.js";
import { checkAttachments } from "../turn/attachments.js";
import { runTurn } from "../turn/turn.js";
import { canRenew, credentialsOf, obtainAccess, renewAccess } from "./access.js";
import { codexPlaces, findCodex, placeCheck, type Codex } from "./binary.js";
import { toollessCatalog } from "./catalog.js";
import { CODEX_DIALECT } from "./events.js";
import { modelRoute } from "./provider.js";
import { routeAccess } from "./routing.js";
import { codexSettings, readExtraArgs, variableProblems } from "./settings.js";
import { CODEX_HOME, execArgs, fillHome, type CodexSetup } from "./setup.js";
import { isTokenRejected, judgeCodexTurn } from "./verdict.js";

const OUT = "out";
const LAST_MESSAGE = join(OUT, "last.txt");

export const CODEX: Agent<CodexEvent> = {
  title: "Codex",
  sessionsIn: ({ root }) => `${root}/${CODEX_HOME}/sessions`,
  isSessionFile: (path, sessionId) =>
    /^[\d/]+rollout-[\w-]+\.jsonl$/.test(path) && path.endsWith(`-${sessionId}.jsonl`),
  launch,
};

/** `cage.codex()`: a turn without a session. */
export async function runCodex(settings: Settings, start: StartRun, request: CodexRequest): Promise<CodexReply> {
  checkCodexRequest(request);
  const { prompt, files, keepWorkspace, onEvent, signal, limits, label, checkout, onWait, onWarning } = request;
  if (checkout && files?.length) {
    const remedy = "Put their text into the prompt, or copy them in with a run of your own";
    throw new CageError("FILES_UNSUPPORTED", `Attachments in a checkout would become part of its patch. ${remedy}.`);
  }
  const attachments = await checkAttachments(settings, files);
  const options = { signal, limits, label, checkout, onWait, onWarning };
  const { reply } = await runTurn(CODEX, { settings, prompt, attachments, options, keepWorkspace, onEvent }, start);
  return reply;
}

async function launch(turn: Turn<CodexEvent>, start: StartRun): Promise<Launch> {
  const { settings } = turn;
  const { signal, limits } = turn.options;
  const extra = readExtraArgs(codexSettings(settings).extraArgs);
  // probe flags-checked-each-run: without ...extra.problems
  throwProblems([...extra.problems, ...variableProblems(settings)]);
  const { timeout } = resolveLimits(settings, limits);
  const codex = findCodex(settings);
  const access = await routeAccess(settings, await obtainAccess(settings, timeout), signal);
  const model = turn.model ?? extra.model ?? codexSettings(settings).model;
  const { runsTools } = settings.traits;
  const catalog = runsTools ? undefined : await toollessCatalog(settings, start, { codex, model, signal });
  return launchWith(codex, { turn, access, model, catalog, extraArgs: extra.args });
}

/** One `codex exec`. */
function launchWith(codex: Codex, setup: CodexSetup): Launch {
  const { turn, access } = setup;
  const { settings } = turn;
  const prepare = async ({ directories, apis }: CommandToPrepare): Promise<CommandChanges> => {
    try {
      return {
        env: fillHome(setup, directories, apis[0]),
        args: execArgs(setup, join(directories.root, LAST_MESSAGE)),
      };
    } catch (error) {
      throw asDiskError(error, settings.workspaceRoot);
    }
  };
  return {
    run: {
      argv: [codex.path],
      input: turn.prompt,
      read: settings.traits.runsTools ? codex.installation : [],
      installed: codexPlaces(settings),
      directories: [CODEX_HOME, OUT],
      warnings: access.warnings,
      ...modelRoute(settings, access),
      hooks: [placeCheck(settings, codex), { prepare }],
    },
    dialect: CODEX_DIALECT,
    onEvent: turn.onEvent,
    credentials: credentialsOf(access),
    judge: (finished, { root }) => judgeCodexTurn(finished, join(root, LAST_MESSAGE)),
    // A token can be withdrawn before it expires. Codex would refresh it and go on, but this one cannot, so start anew.
    async retry(error, toolCalls) {
      if (!isTokenRejected(error) || !canRenew(settings, access)) return undefined;
      const renewed = await renewAccess(settings, access);
      // What a tool did must not be done twice.
      return toolCalls > 0 ? undefined : launchWith(codex, { ...setup, access: renewed });
    },
  };
}
