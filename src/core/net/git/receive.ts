import { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import type { GitRepository } from "../../contract/settings.js";
import type { Exchange } from "../forward.js";
import type { Ledger } from "../ledger.js";
import { Refusal } from "../target.js";
import { objectionsTo } from "./objections.js";
import { FLUSH, messageLine, packet, PacketReader } from "./packets.js";
import { readPush, type Push } from "./push.js";

/** All that is held of a push: room for about 8,000 refs. The pack after them is streamed. */
const MAX_COMMAND_BYTES = 1024 ** 2;
/** Of one push's objections, so that `git push --tags` does not bury every other denial. */
const MAX_NOTED = 16;
const RESULT_HEADERS = { "Content-Type": "application/x-git-receive-pack-result", "Cache-Control": "no-cache" };

/** What becomes of a push. Without a body or a refusal, it has no commands. */
export interface Verdict {
  /** The whole push, if it may go on. */
  body?: Readable;
  /** `report` is the answer to a client that asked for one. */
  refusal?: { message: string; report: Buffer | undefined };
}

/** Reads a push's commands, and notes each objection to them. */
export async function judgePush(
  source: Readable,
  { url, push: patterns }: GitRepository,
  ledger: Ledger,
): Promise<Verdict> {
  const packets = new PacketReader(source.iterator({ destroyOnReturn: false }), MAX_COMMAND_BYTES);
  const push = await readPush(packets).catch((): Push => {
    return { updates: [], capabilities: [], options: [], fault: "its body is damaged" };
  });
  const objections = objectionsTo(push, patterns).slice(0, MAX_NOTED);
  const refusals = objections.map(({ rule, subject, reason, remedy, ref }) => {
    const refused = { operation: "push", target: `${url} ${subject}`.trim(), rule };
    return { ref, message: ledger.refuse(refused, reason, remedy).message };
  });
  const [first] = refusals;
  if (!first) return push.updates.length > 0 ? { body: Readable.from(packets.whole(), { objectMode: false }) } : {};
  const wantsReport = push.capabilities.some((name) => name.startsWith("report-status"));
  const report = wantsReport ? Buffer.from(statusReport(push, refusals), "latin1") : undefined;
  return { refusal: { message: first.message, report } };
}

/** Gives the uncompressed body of a push over HTTP if it may go on, and else answers it here. */
export async function checkPush(
  exchange: Exchange,
  repository: GitRepository,
  ledger: Ledger,
): Promise<Readable | undefined> {
  const { body, refusal } = await judgePush(uncompressed(exchange), repository, ledger);
  if (body) return body;
  // git reads no answer until it has sent its pack.
  await finished(discard(exchange.request));
  if (refusal && !refusal.report) throw new Refusal(403, refusal.message);
  // Before a large push, git sends one without commands to see whether it must log in. That gets an empty answer.
  exchange.response.writeHead(200, RESULT_HEADERS).end(refusal?.report);
  return undefined;
}

/** The server gets the bytes that were checked, and never has to agree on how to unpack them. */
function uncompressed({ request, signal }: Exchange): Readable {
  const encoding = request.headers["content-encoding"];
  if (encoding === undefined) return request;
  if (!/^(x-)?gzip$/i.test(encoding)) throw new Refusal(415, "A push may be compressed only with gzip.");
  const gunzip = request.pipe(createGunzip());
  signal.addEventListener("abort", () => gunzip.destroy());
  return gunzip.on("error", () => request.resume());
}

/** An iterator may still be attached to the stream, and `resume` alone does not override that. */
export function discard(source: Readable): Readable {
  return source.unpipe().removeAllListeners("readable").resume();
}

/** git hides the body of a failed POST, so the refusal is given as a server's own would be: a reason for each ref. */
function statusReport({ updates, capabilities }: Push, refusals: { ref?: string; message: string }[]): string {
  const general = refusals.find(({ ref }) => ref === undefined)?.message;
  const lines = updates.map(({ ref }) => {
    const own = refusals.find((refusal) => refusal.ref === ref)?.message;
    return `ng ${ref} ${messageLine(own ?? general ?? "Nothing was pushed, because another ref was refused.")}\n`;
  });
  const unpack = `unpack ${updates.length === 0 ? messageLine(general ?? "") : "ok"}\n`;
  const report = [...[unpack, ...lines].map(packet), FLUSH];
  if (!capabilities.includes("side-band-64k")) return report.join("");
  return [...report.map((part) => packet(`\x01${part}`)), FLUSH].join("");
}
