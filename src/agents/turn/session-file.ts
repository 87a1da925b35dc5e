// The one file that goes from a turn to the next. All else in the agent's home goes with its run.
import { mkdir, readFile, realpath, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import type { RunDirectories } from "../../core/contract/run.js";
import type { Adapter } from "./adapter.js";
import { failed, missing, type Failure } from "./failure.js";
import { listWritten } from "./workspace.js";

export interface SessionFile {
  sessionId: string;
  /** Below the adapter's `sessionsIn`. */
  path: string;
  bytes: Buffer;
}

const LARGEST = 64 * 2 ** 20;
/** It comes from the run, and goes into the next one's arguments. */
const SESSION_ID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/** To be called once every process of the run has ended, so that nothing changes between the checks and the read. */
export async function findSessionFile(
  adapter: Adapter,
  directories: RunDirectories,
  sessionId = "",
): Promise<SessionFile | Failure> {
  const { title } = adapter;
  if (!SESSION_ID.test(sessionId)) return missing(`${title} did not name its session`);
  const directory = adapter.sessionsIn(directories);
  const isReal = (await realpath(directory).catch(() => undefined)) === directory;
  const { files } = isReal ? await listWritten(directory, new Map()) : { files: [] };
  // A resume may leave a stub beside the session.
  const [file] = files.filter(({ path }) => adapter.isSessionFile(path, sessionId)).sort((a, b) => b.bytes - a.bytes);
  if (!file) return missing(`${title} left no regular file with its session`);
  if (file.bytes > LARGEST) {
    return failed("limit", `${title}'s session has outgrown ${LARGEST / 2 ** 20} MiB. Start a new conversation.`);
  }
  const bytes = await readFile(`${directory}/${file.path}`).catch(() => undefined);
  return bytes ? { sessionId, path: file.path, bytes } : missing(`${title}'s session cannot be read`);
}

/** For directories that no run has touched yet. */
export async function placeSessionFile(
  adapter: Adapter,
  directories: RunDirectories,
  file: SessionFile,
): Promise<void> {
  const path = `${adapter.sessionsIn(directories)}/${file.path}`;
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, file.bytes, { flag: "wx", mode: 0o600 });
}
