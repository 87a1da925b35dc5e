import { createReadStream } from "node:fs";
import { fsPath } from "../../core/base/names.js";
import { CageError, type Requirements, verifyReport } from "../../index.js";
import { COMMAND_LINE } from "../shared/arguments.js";
import { stateDirFrom } from "../shared/config.js";
import { type Flags, UsageError } from "../shared/flags.js";
import { print, printJson, STDOUT } from "../shared/output.js";

const LARGEST_INPUT = 256 * 2 ** 20;

export async function main(flags: Flags, [file = "", ...command]: string[]): Promise<number> {
  const required = await requirementsOf(flags, command);
  const trust = flags.key ? { key: flags.key } : { stateDir: await stateDirFrom(flags) };
  const verdict = await verifyReport((await readInput(file, "--report")).toString(), trust, required);
  if (flags.json) {
    printJson(verdict);
  } else if (verdict.ok) {
    print(
      STDOUT,
      ["Verified", "green"],
      `: the report of run ${verdict.id} is unchanged since key ${verdict.keyId} signed it.`,
    );
    const met = Object.keys(required).map((name) => (name === "exitCode" ? "exit status" : name));
    if (met.length > 0) print(STDOUT, `As required: its ${met.join(", ")}.`);
    if (verdict.unsigned.length > 0) print(STDOUT, `The signature does not cover: ${verdict.unsigned.join(", ")}.`);
    print(STDOUT, ["That does not prove that the signing machine was sound, or that the run's work is.", "dim"]);
  } else {
    print(STDOUT, ["Not verified", "red"], ` (${verdict.reason}): ${verdict.message}`);
  }
  return verdict.ok ? 0 : 1;
}

async function requirementsOf(flags: Flags, command: string[]): Promise<Requirements> {
  const [commit, status, label, patch] = ["commit", "exit-status", "label", "patch"].map((name) => flags[name]?.at(-1));
  // Usually a shell variable that was not set, and it would require nothing.
  // probe empty-command-refused: remove
  if (command.length === 0 && COMMAND_LINE.at(-1) === "--") throw new UsageError("No command follows --.");
  if (status && !/^\d+$/.test(status)) throw new UsageError(`--exit-status takes a number such as 0, not ${status}.`);
  return {
    ...(command.length > 0 && { command }),
    ...(commit && { commit }),
    ...(status && { exitCode: Number(status) }),
    ...(label && { label }),
    ...(patch && { patch: await readInput(patch, "--patch") }),
  };
}

async function readInput(file: string, writtenBy: string): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    const stream: AsyncIterable<Buffer> = file === "-" ? process.stdin : createReadStream(fsPath(file));
    for await (const chunk of stream) {
      size += chunk.length;
      if (size > LARGEST_INPUT) throw new Error("it is over 256 MiB");
      chunks.push(chunk);
    }
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw new CageError(
      "CONFIG_INVALID",
      `${file} cannot be read (${code ?? message}). Give a file that ${writtenBy} wrote.`,
    );
  }
  return Buffer.concat(chunks);
}
