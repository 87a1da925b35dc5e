// The one file that goes from a turn to the next. All else in the agent's home goes with its run.
import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import type { RunDirectories } from "../../core/contract/run.js";
import { readBounded, realPathIfAny } from "../../core/fs/read.js";
import { failed, noAnswer, type Failure } from "./failure.js";
import { listWritten } from "./workspace.js";

export interface SessionFile {
  sessionId: string;
  /** Below `sessionsIn`. */
  path: string;
  bytes: Buffer;
}

/** Where an agent keeps its sessions. */
export interface SessionLayout {
  /** The agent, as messages name it. */
  title: string;
  /** Their directory in a run. */
  sessionsIn(directories: RunDirectories): string;
  /** Whether a path below that directory is the file from which the agent resumes this session. */
  isSessionFile(path: string, sessionId: string): boolean;
}

const LARGEST = 64 * 2 ** 20;
/** It comes from the run, and goes into the next one's arguments. */
const SESSION_ID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

/** To be called once every process of the run has ended, so that nothing changes between the checks and the read. */
export async function findSessionFile(
  layout: SessionLayout,
  directories: RunDirectories,
  sessionId = "",
): Promise<SessionFile | Failure> {
  const { title } = layout;
  if (!SESSION_ID.test(sessionId)) return noAnswer(`${title} did not name its session`);
  const directory = layout.sessionsIn(directories);
  // probe session-behind-no-link: true
  const isReal = realPathIfAny(directory) === directory;
  const { files } = isReal ? await listWritten(directory) : { files: [] };
  // A resume may leave a stub beside the session.
  const [file] = files.filter(({ path }) => layout.isSessionFile(path, sessionId)).sort((a, b) => b.bytes - a.bytes);
  if (!file) return noAnswer(`${title} left no regular file with its session`);
  if (file.bytes > LARGEST) {
    return failed("limit", `${title}'s session has outgrown ${LARGEST / 2 ** 20} MiB. Start a new conversation.`);
  }
  const bytes = readBounded(`${directory}/${file.path}`, LARGEST);
  return bytes ? { sessionId, path: file.path, bytes } : noAnswer(`${title}'s session cannot be read`);
}

/** For directories that no run has touched yet. */
export async function placeSessionFile(
  layout: SessionLayout,
  directories: RunDirectories,
  file: SessionFile,
): Promise<void> {
  const path = `${layout.sessionsIn(directories)}/${file.path}`;
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, file.bytes, { flag: "wx", mode: 0o600 });
}
