import { type LogEntry, type LogVerdict, readLog, verifyLog } from "../../index.js";
import { stateDirFrom } from "../shared/config.js";
import { type Flags, UsageError } from "../shared/flags.js";
import { counted, headingRow, print, printJson, printTable, STDOUT, type Cell } from "../shared/output.js";

export async function main(flags: Flags): Promise<number> {
  const [last, id, label, head, file] = ["last", "id", "label", "head", "file"].map((name) => flags[name]?.at(-1));
  if (flags.verify && (last ?? id ?? label)) {
    throw new UsageError("--verify checks the whole log, so drop --last, --id and --label.");
  }
  if (head && !flags.verify) throw new UsageError("--head has no effect without --verify.");
  if (last && !/^[1-9]\d*$/.test(last)) throw new UsageError(`--last takes a whole number from 1 up, not ${last}.`);
  const stateDir = await stateDirFrom(flags);
  if (flags.verify) return tellVerdict(await verifyLog(stateDir, { head, file }), flags.json !== undefined);
  const entries = await readLog(stateDir, { last: last ? Number(last) : undefined, id, label, file });
  if (flags.json) printJson(entries);
  else printTable(STDOUT, [headingRow("TIME", "RUN", "EVENT", "DETAIL"), ...entries.map(row)]);
  return 0;
}

function tellVerdict(verdict: LogVerdict, json: boolean): number {
  const { ok, path, entries, head, tornTail, problems } = verdict;
  if (json) {
    printJson(verdict);
  } else {
    for (const { line, message } of problems) print(STDOUT, [`${path}:${line}: `, "bold"], message);
    print(STDOUT, ok ? ["Intact", "green"] : ["Broken", "red"], `: ${counted(entries, "entry", "entries")} in ${path}`);
    if (tornTail) print(STDOUT, "It ends in half an entry, as after a crash. The next run cuts that off.");
    if (ok && head) {
      print(STDOUT, `Head: ${head}`);
      print(STDOUT, [
        "A chain cannot show that its tail was removed. Keep the head elsewhere, and pass it as --head.",
        "dim",
      ]);
    }
  }
  return ok ? 0 : 1;
}

// The log is a file that may have been edited, so no field is taken for granted.
function row(entry: LogEntry): Cell[] {
  return [entry.at, "id" in entry ? entry.id : "-", entry.event, detail(entry)].map(String);
}

function detail(entry: LogEntry): string {
  switch (entry.event) {
    case "start": {
      const job = entry.label === undefined ? "" : `, for ${JSON.stringify(entry.label)}`;
      return `${entry.command ?? "(no such command)"} in ${entry.workspace} (${entry.profile})${job}`;
    }
    case "end": {
      const refused = Array.isArray(entry.denials) ? entry.denials.reduce((sum, denial) => sum + denial?.count, 0) : 0;
      const status = [entry.outcome, entry.exitCode ?? entry.signal ?? []].flat().join(" ");
      return `${status} after ${Math.round(entry.durationMs)} ms, ${counted(refused, "denial")}`;
    }
    case "allowed":
      return `${[entry.hosts, entry.sockets ?? [], entry.keep ?? []].flat().join()}, by ${entry.by}`;
    case "saved":
      return `${[entry.hosts, entry.sockets ?? [], entry.read, entry.write, entry.addDirs ?? [], entry.notSecret, entry.keep ?? []].flat().join()} for ${entry.project}`;
    case "abandoned":
      return `set-up failed with ${entry.code}`;
    case "killed":
      return "by stop --force, with no report from its supervisor";
    case "repaired":
      return `cut off ${counted(entry.droppedBytes, "byte")} of a torn entry`;
    default:
      return "";
  }
}
