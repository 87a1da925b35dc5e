import { connect } from "node:net";
import { CageError } from "../../contract/errors.js";
import { errnoOf, messageOf } from "../../base/errors.js";
import { controlPath, receiveLine, sendLine, type ControlAnswer, type ControlRequest } from "./socket.js";

const GREETING_MS = 5000;
/** The supervisor may wait a minute for the audit log's lock. */
const ANSWER_MS = 70_000;

/** Has the supervisor of the run in `directory` allow this, and resolves once it applies. */
export async function askSupervisor(id: string, directory: string, request: ControlRequest): Promise<void> {
  const progress = { sent: false };
  const { refusal } = await exchange(directory, request, progress).catch((cause: unknown) => {
    const outcome = progress.sent ? "`runcage log` shows whether it was allowed" : "Nothing was allowed";
    throw new CageError("ALLOW_FAILED", `The supervisor of run ${id} ${whyUnanswered(cause)}. ${outcome}.`, { cause });
  });
  if (refusal !== undefined)
    throw new CageError("ALLOW_FAILED", `Run ${id} was allowed nothing: ${refusal.replace(/\.$/, "")}.`);
}

async function exchange(
  directory: string,
  request: ControlRequest,
  progress: { sent: boolean },
): Promise<ControlAnswer> {
  const { path, release } = controlPath(directory);
  const socket = connect(path).on("error", () => {});
  socket.setTimeout(GREETING_MS, () => socket.destroy(Object.assign(new Error("no answer"), { code: "ETIMEDOUT" })));
  try {
    await receiveLine(socket);
    progress.sent = true;
    socket.setTimeout(ANSWER_MS);
    sendLine(socket, request);
    return (await receiveLine(socket)) as ControlAnswer;
  } finally {
    socket.destroy();
    release();
  }
}

function whyUnanswered(error: unknown): string {
  const code = errnoOf(error);
  if (code === "ETIMEDOUT") return "does not answer. If it is stopped, as by Ctrl-Z, continue it and try again";
  if (code === "ENOENT" || code === "ECONNREFUSED") return "is gone, and the run ends with it. Start it again";
  return `cannot be asked: ${messageOf(error)}`;
}
