import { shellWord } from "../base/shell-word.js";
import { CageError } from "../contract/errors.js";
import type { Requirements } from "../contract/evidence.js";
import type { Report } from "../contract/report.js";
import { isObjectId } from "../git/ref-files.js";
import { digestArguments, digestOf } from "./canonical.js";

const EXPECTED: Record<keyof Requirements, [text: string, fits: (value: unknown) => boolean]> = {
  command: ["a list of words", (value) => Array.isArray(value) && value.length > 0],
  // A commit whose id starts like another's is cheap to make.
  commit: ["a whole id, as `git rev-parse HEAD` prints it", (value) => isObjectId(`${value}`)],
  exitCode: ["a whole number", Number.isInteger],
  label: ["text", (value) => typeof value === "string"],
  patch: ["a Buffer", Buffer.isBuffer],
};

/** A requirement that is misspelt, or whose value is missing, must not pass for one that is met. */
export function checkRequirements(required: Requirements): void {
  for (const [name, value] of Object.entries(required)) {
    if (!Object.hasOwn(EXPECTED, name)) {
      const known = Object.keys(EXPECTED).join(", ");
      throw new CageError("CONFIG_INVALID", `${name} cannot be required of a report. Choose from: ${known}.`);
    }
    const [text, fits] = EXPECTED[name as keyof Requirements];
    if (fits(value)) continue;
    throw new CageError("CONFIG_INVALID", `The required ${name} must be ${text}, and is ${JSON.stringify(value)}.`);
  }
}

/** What the report says instead, for each requirement that it does not meet. */
export function unmetRequirements(report: Report, { command, commit, exitCode, label, patch }: Requirements): string[] {
  const { evidence, outcome } = report;
  const unmet: string[] = [];
  if (command && evidence?.argumentsDigest !== digestArguments(command)) {
    const other = `its command was not ${command.map(shellWord).join(" ")}`;
    unmet.push(evidence?.argumentsDigest ? other : "the runcage that wrote it did not record its command");
  }
  if (commit !== undefined && evidence?.baseCommit !== commit) {
    unmet.push(`it ran on ${evidence?.baseCommit ?? "no commit"}, not on ${commit}`);
  }
  if (exitCode !== undefined && (outcome !== "exited" || report.exitCode !== exitCode)) {
    const ending = outcome === "exited" ? `status ${report.exitCode}` : `the outcome ${outcome}`;
    unmet.push(`it ended with ${ending}, not with status ${exitCode}`);
  }
  if (label !== undefined && report.label !== label) {
    const found = report.label === undefined ? "no label" : `the label ${JSON.stringify(report.label)}`;
    unmet.push(`it has ${found}, not ${JSON.stringify(label)}`);
  }
  if (patch && report.patchDigest !== digestOf(patch)) {
    unmet.push(report.patchDigest ? "it left another patch" : "it has no digest of a patch");
  }
  return unmet;
}
