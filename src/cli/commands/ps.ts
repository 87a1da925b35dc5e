import { commandLineOf, processStatus } from "../../core/base/processes.js";
import { listRuns, type RunningRun } from "../../index.js";
import { stateDirFrom } from "../shared/config.js";
import type { Flags } from "../shared/flags.js";
import { headingRow, printJson, printTable, STDOUT, type Cell } from "../shared/output.js";
import { type Descendant, processTree } from "../shared/process-tree.js";

const WIDEST_COMMAND = 100;
const DEEPEST_INDENT = 20;

type RunProcess = Descendant & { state: string; argv: string[] };
type Listed = RunningRun & { processes?: RunProcess[] };

export async function main(flags: Flags): Promise<number> {
  const live = await listRuns(await stateDirFrom(flags));
  const runs: Listed[] = flags.tree ? await withProcesses(live) : live;
  if (flags.json) {
    printJson(runs);
  } else {
    const heading = headingRow("ID", "LABEL", "STARTED", "PID", "PROFILE", "COMMAND", "WORKSPACE");
    printTable(STDOUT, [heading, ...runs.flatMap((run) => [runRow(run), ...(run.processes ?? []).map(processRow)])]);
  }
  return 0;
}

async function withProcesses(runs: RunningRun[]): Promise<Listed[]> {
  const below = await processTree();
  return runs.map((run) => ({ ...run, processes: below(run.pid).flatMap(withCommand) }));
}

/** Nothing for a process that has gone since it was listed. */
function withCommand(found: Descendant): RunProcess[] {
  const argv = commandLineOf(found.pid);
  const status = processStatus(found.pid);
  return status ? [{ ...found, state: status.state, argv }] : [];
}

function runRow(run: RunningRun): Cell[] {
  return [run.id, run.label ?? "-", run.startedAt, String(run.pid), run.profile, run.command ?? "-", run.workspace];
}

/** The command is the row's last cell, so it does not widen its column. */
function processRow({ pid, depth, state, argv }: RunProcess): Cell[] {
  const command = argv.join(" ").trim();
  const shown = command.length > WIDEST_COMMAND ? `${command.slice(0, WIDEST_COMMAND)}...` : command;
  const note = { T: " (stopped)", Z: "(ended)" }[state] ?? "";
  return ["", "", "", String(pid), "", `${"  ".repeat(Math.min(depth, DEEPEST_INDENT))}${shown}${note}`];
}
