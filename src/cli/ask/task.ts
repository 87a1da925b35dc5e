import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { messageOf } from "../../core/base/errors.js";
import { fsPath } from "../../core/base/names.js";
import { CageError, type Report } from "../../index.js";
import { absolute } from "../shared/arguments.js";
import { UsageError, type Flags } from "../shared/flags.js";
import { preparePatchFile, type PatchFile } from "../shared/patch-file.js";
import { prepareReportFile } from "../shared/report-file.js";

/** The command line of `ask`, checked before any token is spent. */
export interface Task {
  flags: Flags;
  /** The id of the conversation to go on with. */
  earlier: string | undefined;
  schema: object | undefined;
  systemPrompt: string | undefined;
  patchFile: PatchFile | undefined;
  saveReport: ((report: Report) => void) | undefined;
}

const LARGEST_FILE = 2 ** 20;

export function readTask(flags: Flags): Task {
  const conversation = flags.conversation?.at(-1);
  const earlier = conversation === "new" ? undefined : conversation;
  if (flags.ref && !flags.repo) throw new UsageError("--ref has no meaning without --repo DIR");
  if (flags.repo && flags.checkout) throw new UsageError("--repo makes a checkout, and --checkout names one. Drop one");
  if (flags.patch && !(flags.repo ?? flags.checkout ?? earlier))
    throw new UsageError("--patch has no meaning without --repo DIR or --checkout ID");
  const settled = ["repo", "system-prompt"].find((name) => earlier && flags[name]);
  if (settled) throw new UsageError(`--${settled} is settled when a conversation starts. Drop it, or start a new one`);
  const patchPath = flags.patch?.at(-1);
  const reportPath = flags.report?.at(-1);
  return {
    flags,
    earlier,
    schema: readNamedFile(flags, "schema", "a JSON Schema", (text) => JSON.parse(text) as object),
    systemPrompt: readNamedFile(flags, "system-prompt", "the text", (text) => text),
    patchFile: patchPath === undefined ? undefined : preparePatchFile(patchPath),
    saveReport: reportPath === undefined ? undefined : prepareReportFile(reportPath),
  };
}

function readNamedFile<Value>(
  flags: Flags,
  flag: string,
  holds: string,
  parse: (text: string) => Value,
): Value | undefined {
  const typed = flags[flag]?.at(-1);
  if (typed === undefined) return undefined;
  const path = absolute(typed);
  try {
    if (statSync(fsPath(path)).size > LARGEST_FILE) throw new Error("it is larger than 1 MiB");
    const bytes = readFileSync(fsPath(path));
    if (!isUtf8(bytes)) throw new Error("it is not UTF-8");
    return parse(
      bytes
        .toString()
        .replace(/^\ufeff/, "")
        .replaceAll("\r\n", "\n"),
    );
  } catch (error) {
    const message = `--${flag} ${path} cannot be used: ${messageOf(error)}. Name a file that holds ${holds}.`;
    throw new CageError("CONFIG_INVALID", message);
  }
}
