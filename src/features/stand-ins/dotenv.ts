/** One assignment, with its value as it is written: quotes stay, and nothing is expanded. */
export interface Assignment {
  exported: boolean;
  name: string;
  written: string;
  line: number;
}

export interface DotenvReading {
  assignments: Assignment[];
  /** Those whose value may hold another assignment, as `A=1 B=2` does in a shell. */
  unclear: Assignment[];
  /** The line from which loaders would disagree on what is a value and what is a name. Nothing is taken from there on. */
  stoppedAt?: number;
}

const WITHOUT_VALUE = /^\s*(?:#.*|set [-+](?:a|o allexport)|export\s+\w+\s*)?$/s;
const START = /^\s*(export\s+)?([A-Za-z_][\w.-]*)[ \t]*(?:=|:(?=[ \t]))/;
const QUOTED = /^[ \t]*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`)[ \t]*(?:#[^\n]*)?(?=\n|$)/s;
const SECOND_ASSIGNMENT = /[\s;]\w+=/;

/**
 * Reads a dotenv file so that no part of one variable's value is taken for another variable, by the rules of any of Node,
 * dotenv, python-dotenv and the shell.
 */
export function readDotenv(content: string): DotenvReading {
  const text = content.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  const reading: DotenvReading = { assignments: [], unclear: [] };
  let at = 0;
  let line = 1;
  while (at < text.length) {
    const rest = text.slice(at);
    const first = firstLine(rest);
    const start = START.exec(first);
    const value = start && valueAt(rest.slice(start[0].length));
    if (!value && !WITHOUT_VALUE.test(first)) return { ...reading, stoppedAt: line };
    const length = start && value ? start[0].length + value.length : first.length;
    if (start && value) {
      const assignment = { exported: !!start[1], name: start[2] as string, written: value.written, line };
      if (value.unclear) reading.unclear.push(assignment);
      else reading.assignments.push(assignment);
    }
    line += rest.slice(0, length).split("\n").length;
    at += length + 1;
  }
  return reading;
}

/** `length` reaches to the end of the value's last line. Undefined if it is not certain where that is. */
function valueAt(text: string): { written: string; length: number; unclear?: boolean } | undefined {
  const quoted = QUOTED.exec(text);
  if (quoted) {
    const written = quoted[1] as string;
    // Only some loaders take a backslash to escape a quote.
    const endsElsewhere = written.includes("\n") && written.includes(`\\${written[0]}`);
    return endsElsewhere ? undefined : { written, length: quoted[0].length };
  }
  const line = firstLine(text);
  const written = line.replace(/[ \t]#.*/s, "").trim();
  // probe stand-in-stops-at-doubt: false
  if (mayGoOn(written, text.slice(line.length))) return undefined;
  return { written, length: line.length, unclear: SECOND_ASSIGNMENT.test(written) };
}

/** Whether a shell could take later lines for a part of this bare value. */
function mayGoOn(value: string, later: string): boolean {
  if (value.endsWith("\\") || value.includes("<<")) return true;
  const outside = value.replace(/\\.|"(?:[^"\\]|\\.)*"|'[^']*'|`[^`]*`|\([^()"'`]*\)|\{[^{}"'`]*\}/gs, "");
  return ['""', "''", "``", "()", "{}"].some(
    ([open = "", close = ""]) => outside.includes(open) && later.includes(close),
  );
}

function firstLine(text: string): string {
  const end = text.indexOf("\n");
  return end < 0 ? text : text.slice(0, end);
}
