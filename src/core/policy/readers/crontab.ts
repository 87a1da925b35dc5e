/** A line of a user's crontab that means something. A variable holds for the jobs below it. */
export type CrontabLine = { name: string; value: string } | { command: string; input: string };

const VARIABLE = /^(["']?)([^\s="']+)\1[ \t]*=(.*)$/s;
const SCHEDULE = /^(?:@\w+|(?:\S+[ \t]+){4}\S+)[ \t]+/;

/** Reads a crontab as cron does: no line is continued, and a `#` begins a comment only at a line's start. */
export function parseCrontab(text: string): CrontabLine[] {
  return text.split("\n").flatMap((raw): CrontabLine | [] => {
    const line = raw.trim();
    if (line.startsWith("#")) return [];
    const [, , name, value = ""] = VARIABLE.exec(line) ?? [];
    if (name) return { name, value: value.trim().replace(/^(["'])(.*)\1$/s, "$2") };
    const schedule = SCHEDULE.exec(line)?.[0];
    return schedule ? splitAtPercent(line.slice(schedule.length)) : [];
  });
}

/** Quoted or not, a `%` is a newline, and the first one ends the command: the rest is its input. `\%` is a plain one. */
function splitAtPercent(job: string): CrontabLine {
  const text = job.replace(/\\.|%/gs, (found) => {
    if (found === "%") return "\n";
    return found === "\\%" ? "%" : found;
  });
  const [command = "", ...input] = text.split("\n");
  return { command, input: input.join("\n") };
}
