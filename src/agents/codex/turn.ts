import { join } from "node:path";
import type { CodexReply, CodexRequest } from "../../core/contract/codex.js";
import type { RunRequest, StartRun } from "../../core/contract/run.js";
import type { Settings } from "../../core/contract/settings.js";
import { asDiskError } from "../shared/disk.js";
import { deliver, refuseSecrets, type Delivery } from "../turn/attachments.js";
import { performTurn, type Answered, type Attempt } from "../turn/turn.js";
import { keepWorkspace, listChanged, listWritten } from "../turn/workspace.js";
import { credentialsOf, type Access } from "./access.js";
import { checkPlace, codexPlaces, type Codex } from "./binary.js";
import { execArgs, type CodexSession } from "./config.js";
import { CODEX_DIALECT } from "./events.js";
import { CODEX_HOME, furnishHome, modelRoute } from "./home.js";
import { readLastMessage } from "./last-message.js";
import { judge } from "./verdict.js";

/** What sets a turn of a conversation apart from a lone one. */
export interface Role<Reply> {
  session?: CodexSession;
  /** `attached` has each attachment's stamp, by name. */
  reply(answered: Answered, attached: Map<string, string>): Promise<Reply>;
}

/** A checked request, with all that is the same for each attempt. */
export interface Job<Reply> extends Role<Reply> {
  settings: Settings;
  request: CodexRequest;
  codex: Codex;
  args: string[];
  model: string | undefined;
  catalog: string | undefined;
  deliveries: Delivery[];
}

const OUT = "out";
const LAST_MESSAGE = join(OUT, "last.txt");

/** One caged `codex exec`. Rejects only if the cage itself refused or failed. */
export function runTurn<Reply>(job: Job<Reply>, start: StartRun, access: Access): Promise<Attempt<Reply>> {
  const { settings, request, codex } = job;
  let attached = new Map<string, string>();
  const run: RunRequest = {
    argv: [codex.path],
    input: request.prompt,
    signal: request.signal,
    limits: request.limits,
    checkout: request.checkout,
    label: request.label,
    read: !settings.traits.runsTools ? [] : codex.installation,
    installed: codexPlaces(settings),
    directories: [CODEX_HOME, OUT],
    warnings: access.warnings,
    ...modelRoute(access),
    async prepare(directories, [api]) {
      // These two survey the disk, so they wait for the run's turn in the queue.
      checkPlace(settings, codex);
      await refuseSecrets(settings, job.deliveries);
      attached = await deliver(job.deliveries, directories.workspace);
      try {
        const env = furnishHome(settings, directories, api, { ...job, access, attached: [...attached.keys()] });
        return { env, args: execArgs(settings.profile, join(directories.root, LAST_MESSAGE), job.args, job.session) };
      } catch (error) {
        throw asDiskError(error, settings.workspaceRoot);
      }
    },
  };
  return performTurn(
    {
      settings,
      run,
      dialect: CODEX_DIALECT,
      onEvent: request.onEvent,
      credentials: credentialsOf(settings, access),
      judge: async (remains, { root }) => judge(remains, await readLastMessage(join(root, LAST_MESSAGE))),
      reply: (answered) => job.reply(answered, attached),
    },
    start,
  );
}

/** For `cage.codex()`, whose workspace goes with its run. */
export function loneTurn(settings: Settings, request: CodexRequest): Role<CodexReply> {
  const isOwn = !settings.traits.usersWorkspace && !request.checkout;
  return {
    async reply({ answer, tokens, remains, directories, written }, attached) {
      const { report, transcript, redactor } = remains;
      let listing = written ?? { files: [], filesComplete: false };
      if (isOwn) listing = await listWritten(directories.workspace, attached);
      if (request.checkout) listing = await listChanged(directories);
      let workspace: string | null = null;
      if (request.keepWorkspace)
        workspace = isOwn ? await keepWorkspace(directories, report.id) : directories.workspace;
      const [toolCalls, redactions] = [transcript.tools.size, redactor.count()];
      return { answer, tokens, toolCalls, redactions, ...listing, workspace, report };
    },
  };
}
