import { isUtf8 } from "node:buffer";
import { addAbortSignal } from "node:stream";
import { isatty } from "node:tty";
import { printable } from "../../core/base/printable.js";
import { CageError } from "../../index.js";
import { UsageError } from "./flags.js";
import { print, STDERR, STDOUT, write } from "./output.js";

const LARGEST_PROMPT = 64 * 2 ** 20;

export async function readPrompt(signal: AbortSignal): Promise<string> {
  if (isatty(0)) print(STDERR, "runcage: type the prompt, then Ctrl-D");
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of addAbortSignal(signal, process.stdin) as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size > LARGEST_PROMPT) throw new UsageError("The prompt is over 64 MiB. Use --file.");
      chunks.push(chunk);
    }
  } catch (error) {
    throw signal.aborted ? new CageError("CANCELLED", "A signal came before the prompt was complete.") : error;
  }
  const bytes = Buffer.concat(chunks);
  if (!isUtf8(bytes) || bytes.includes(0)) {
    throw new UsageError("The prompt is not UTF-8 text. Convert it, or attach it with --file.");
  }
  return bytes.toString().replace(/^\ufeff/, "");
}

/** A pipe gets the answer as it is. A terminal would obey the escapes in it. */
export function printAnswer(answer: string): void {
  const text = isatty(STDOUT) ? answer.replaceAll("\r\n", "\n").replace(/[^\n\t]+/g, printable) : answer;
  write(STDOUT, text.endsWith("\n") ? text : `${text}\n`);
}
