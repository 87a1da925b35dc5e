// Quoted text goes into code spans. Backslashes would not do: a forge still makes links of @names, #numbers and URLs.
import type { Line, Page, Section } from "./text.js";

export function markdownOf({ title, facts, sections }: Page): string {
  const blocks = [`## ${title}`, ...facts.map(render), ...sections.flatMap(blocksOf)];
  return `${blocks.join("\n\n")}\n`;
}

function blocksOf({ title, isUrgent, rows, notes = [] }: Section): string[] {
  const items = rows.map(({ line, detail }) => `- ${render(line)}${detail ? `\\\n  ${render(detail)}` : ""}`);
  return [`### ${isUrgent ? "⚠️ " : ""}${title}`, items.join("\n"), ...notes.map(render)].filter(Boolean);
}

function render(line: Line): string {
  const pieces = line.map((piece) => (typeof piece === "string" ? piece : codeSpan(piece.quoted)));
  return pieces.join("");
}

/** A span ends only at as many backticks as began it, and loses one space at each end if it has both. */
// probe review-markdown-quotes: text
function codeSpan(text: string): string {
  const longest = Math.max(0, ...(text.match(/`+/g) ?? []).map((run) => run.length));
  const fence = "`".repeat(longest + 1);
  const space = /^[` ]|[` ]$|^$/.test(text) ? " " : "";
  return `${fence}${space}${text}${space}${fence}`;
}
