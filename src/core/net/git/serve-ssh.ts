// In the cage, git's "ssh" sends one CONNECT to the proxy, and then git's own protocol follows both ways. The run
// chooses a listed repository and one of two programs, and no word of what the user's ssh is given.
import type { ChildProcessWithoutNullStreams as Child } from "node:child_process";
import type { IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { formatEndpoint } from "../../config/hosts.js";
import type { Ledger } from "../ledger.js";
import { endOf, PATIENCE_MS } from "../outside/programs.js";
import type { OwnSsh } from "../outside/ssh.js";
import { Refusal } from "../target.js";
import { watchBranches } from "./branches.js";
import { errorPacket, FLUSH } from "./packets.js";
import type { Verdict } from "./receive.js";
import { outsideRepository, wayFor, type GitService, type Repository } from "./repository.js";

const MOST_SAID = 4096;
/** For the last of stderr to arrive, and for ssh to end by itself. */
const GRACE_MS = 1000;

export async function serveOverSsh(request: IncomingMessage, signal: AbortSignal, service: GitService): Promise<void> {
  const { socket } = request;
  const closed = new Promise((resolve) => socket.once("close", resolve));
  try {
    await relay(request, signal, service);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    socket.write(errorPacket(error.message));
  }
  socket.unpipe().removeAllListeners("readable").resume().end();
  await closed;
}

async function relay(
  { url = "", headers, socket }: IncomingMessage,
  signal: AbortSignal,
  service: GitService,
): Promise<void> {
  const [, path, program = ""] = /^(.*)\/(git-upload-pack|git-receive-pack)$/.exec(url) ?? [];
  const repository = service.repositories.find(({ localPath }) => localPath === path);
  if (!repository) throw outsideRepository(url, service);
  const pushes = program === "git-receive-pack";
  const { remote, ssh } = wayFor(repository, pushes, service.ledger);
  if (!ssh) throw outsideRepository(url, service);

  const protocol = pushes ? undefined : /^version=[12]$/.exec(String(headers["git-protocol"]))?.[0];
  const child = await ssh.start(program, protocol, signal);
  service.ledger.allow(formatEndpoint(remote.host, remote.port ?? 22));
  const ended = endOf(child);
  const answers = pushes
    ? child.stdout
    : child.stdout.pipe(watchBranches((list) => service.tell(repository.url, list)));
  const sent = new Promise((resolve) => answers.once("close", resolve));
  answers.pipe(socket, { end: false });
  await firstAnswer(child, ssh, ended);

  // probe ssh-push-judged: false
  const isJudged = pushes;
  if (isJudged) await passPush(socket, child, repository, service.ledger);
  else socket.pipe(child.stdin);
  await Promise.race([sent, abortOf(signal)]);
  await Promise.race([ended, sleep(GRACE_MS, undefined, { ref: false })]);
}

/** The forge speaks first, so a login has worked once it does. */
async function firstAnswer(child: Child, ssh: OwnSsh, ended: Promise<unknown>): Promise<void> {
  let said = "";
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    said = (said + text).slice(-MOST_SAID);
  });
  const allSaid = new Promise((resolve) => child.stderr.once("close", resolve));
  const spoke = new Promise((resolve) => child.stdout.once("data", () => resolve("spoke")));
  const outcome = await Promise.race([spoke, ended, sleep(PATIENCE_MS, "late", { ref: false })]);
  if (outcome === "spoke") return;
  if (outcome === "late") throw ssh.failure(`no answer in ${PATIENCE_MS / 1000} s`);
  await Promise.race([allSaid, sleep(GRACE_MS, undefined, { ref: false })]);
  throw ssh.failure(said);
}

async function passPush(socket: Socket, child: Child, repository: Repository, ledger: Ledger): Promise<void> {
  const { discard, judgePush } = await import("./receive.js");
  const { body, refusal } = (await hasBytes(socket)) ? await judgePush(socket, repository, ledger) : ({} as Verdict);
  if (body) {
    body.on("error", () => child.stdin.destroy()).pipe(child.stdin);
    return;
  }
  // To the forge, this is a push with nothing to do.
  child.stdin.end(FLUSH);
  if (!refusal) return;
  // git reads the answer after it has sent its pack, and closes the stream after either.
  const left = new Promise((resolve) => socket.once("end", resolve).once("close", resolve));
  discard(socket);
  socket.write(refusal.report ?? errorPacket(refusal.message));
  if (!socket.readableEnded && !socket.destroyed) await left;
}

/** A git that gives up just closes the stream, and that is no push. */
async function hasBytes(socket: Socket): Promise<boolean> {
  if (socket.readableLength === 0 && socket.readable)
    await new Promise((resolve) => socket.once("readable", resolve).once("end", resolve).once("close", resolve));
  return socket.readableLength > 0;
}

function abortOf(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => (signal.aborted ? resolve() : signal.addEventListener("abort", () => resolve())));
}
