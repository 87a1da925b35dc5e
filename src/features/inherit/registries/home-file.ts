import { rewrite } from "../../ecosystems/home-files.js";

const FIRST = "# From your settings outside the cage. runcage writes this part anew for each run.\n";
const LAST = "# End of what runcage writes.\n";

/**
 * Puts `text` at the end of a file below the run's HOME, in place of what an earlier start put there, and keeps the rest.
 * False if something else is in the way.
 */
export function writeIntoHome(home: string, file: string, text: string, appendable: boolean): boolean {
  let fits = false;
  try {
    rewrite(home, file, (present) => {
      const own = withoutOurs(present);
      fits = appendable || own.trim() === "";
      // The file is handled as Latin-1, which keeps every byte.
      const ours = FIRST + Buffer.from(text).toString("latin1") + LAST;
      return text && fits ? own.replace(/[^\n]$/, "$&\n") + ours : own;
    });
  } catch {
    return false;
  }
  return fits;
}

function withoutOurs(text: string): string {
  const start = text.indexOf(FIRST);
  const end = text.indexOf(LAST, start);
  return start < 0 || end < 0 ? text : text.slice(0, start) + text.slice(end + LAST.length);
}
