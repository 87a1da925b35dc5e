// The start of a request to git-receive-pack, as in gitprotocol-pack(5). Servers differ in what else they tolerate, and
// one of them might find a command where this code sees none. So anything that git itself would not send is refused.
import { isRefName } from "../../config/refs.js";
import { UnreadablePush, type PacketReader } from "./packets.js";

/** An object's name has 40 digits with SHA-1, and 64 with SHA-256. */
const SHALLOW = /^shallow ([0-9a-f]{40}|[0-9a-f]{64})$/;
const COMMAND = /^(?:[0-9a-f]{40} ([0-9a-f]{40})|[0-9a-f]{64} ([0-9a-f]{64})) (.{1,4096})$/;
const CERTIFICATE_HEADER = /^(certificate version|pusher|pushee|nonce|push-option) [^\0\r\n]*$/;
const SIGNATURE_START = /^-----BEGIN [A-Z ]+-----$/;
const SIGNATURE_LINE = /^([\w+/=]*|[\w-]+: [ -~]*|-----END [A-Z ]+-----)$/;

export interface RefUpdate {
  /** A character for each byte. */
  ref: string;
  deletes: boolean;
}

export interface Push {
  updates: RefUpdate[];
  capabilities: string[];
  /** What `git push -o` sends. */
  options: string[];
  /** Why it could not be read to its end. The lists then hold only what came before. */
  fault?: string;
}

/** Reads all that comes before the pack. */
export async function readPush(packets: PacketReader): Promise<Push> {
  const push: Push = { updates: [], capabilities: [], options: [] };
  try {
    await readCommands(packets, push);
    if (push.capabilities.some((capability) => capability.includes("push-options"))) {
      for await (const option of packets.untilFlush()) push.options.push(withoutNewline(option));
    }
    return push;
  } catch (error) {
    if (error instanceof UnreadablePush) return { ...push, fault: error.message };
    throw error;
  }
}

async function readCommands(packets: PacketReader, push: Push): Promise<void> {
  let first: string | undefined;
  const rest: string[] = [];
  for await (const text of packets.untilFlush()) {
    if (first !== undefined) {
      rest.push(text);
    } else if (!SHALLOW.test(withoutNewline(text))) {
      const [, line = "", capabilities = ""] = /^([^\0]*)(?:\0([ -~]*))?$/.exec(withoutNewline(text)) ?? [];
      push.capabilities = capabilities.split(" ");
      first = line;
    }
  }
  if (first === undefined) return;
  const commands = first === "push-cert" ? signedCommands(rest, push) : [first, ...rest.map(withoutNewline)];
  push.updates = commands.map(parseCommand);
}

/**
 * A signed push has its commands in a certificate: after the headers and an empty line, and before the signature. git
 * joins its packets into one text, so each has to be a whole line for both to read the same commands.
 */
function signedCommands(texts: string[], push: Push): string[] {
  const lines = texts.map(withoutNewline);
  const gap = lines.indexOf("");
  const signature = lines.findIndex((line) => SIGNATURE_START.test(line));
  const headers = lines.slice(0, gap);
  // probe push-certificate-whole-lines: true
  const areWholeLines = texts.every((text) => text.endsWith("\n"));
  const isWellFormed =
    areWholeLines &&
    gap > 0 &&
    signature > gap + 1 &&
    headers.every((line) => CERTIFICATE_HEADER.test(line)) &&
    lines.slice(signature + 1, -1).every((line) => SIGNATURE_LINE.test(line)) &&
    lines.at(-1) === "push-cert-end";
  if (!isWellFormed) throw new UnreadablePush("its certificate is malformed");
  push.options = headers.flatMap((line) => /^push-option (.*)/.exec(line)?.[1] ?? []);
  return lines.slice(gap + 1, signature);
}

function parseCommand(line: string): RefUpdate {
  const [, sha1, sha256, ref = ""] = COMMAND.exec(line) ?? [];
  // probe push-ref-names-valid: !ref
  if (!isRefName(ref)) throw new UnreadablePush("a command in it is malformed");
  return { ref, deletes: /^0+$/.test(sha1 ?? sha256 ?? "") };
}

function withoutNewline(text: string): string {
  return text.replace(/\n$/, "");
}
