import { type Cell, print, STDOUT } from "../shared/output.js";
import type { Line, Page } from "./text.js";

export function printPage({ title, facts, sections }: Page, withCommands: boolean): void {
  print(STDOUT, [title, "bold"]);
  for (const fact of facts) print(STDOUT, plain(fact));
  for (const { title, isUrgent, rows, notes = [], commands } of sections) {
    print(STDOUT);
    print(STDOUT, [title, isUrgent ? "yellow" : "bold"]);
    for (const { line, detail } of rows) {
      print(STDOUT, "  ", ...line.map((piece): Cell => (typeof piece === "string" ? piece : [piece.quoted, "bold"])));
      if (detail) print(STDOUT, "    ", plain(detail));
    }
    for (const note of notes) print(STDOUT, "  ", [plain(note), "dim"]);
    if (commands && withCommands) print(STDOUT, `  ${commands}`);
  }
}

function plain(line: Line): string {
  return line.map((piece) => (typeof piece === "string" ? piece : piece.quoted)).join("");
}
