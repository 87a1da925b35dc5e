// A page is made of runcage's own words and of quoted text, which may be the run's. Only the first may become markup.
import { printable } from "../../core/base/printable.js";

export type Piece = string | { quoted: string };
export type Line = Piece[];

export interface Row {
  line: Line;
  /** Shown beneath it. */
  detail?: Line;
}

export interface Section {
  title: string;
  /** It needs a decision. */
  isUrgent?: boolean;
  rows: Row[];
  /** What the rows leave out. */
  notes?: Line[];
  /** The commands that act on it, for a reader who gets no menu. */
  commands?: string;
}

export interface Page {
  title: string;
  facts: Line[];
  sections: Section[];
}

const LONGEST_NAME = 160;
const LONGEST_PROSE = 500;

export function name(text: string): Piece {
  return { quoted: shortened(text, LONGEST_NAME) };
}

export function prose(text: string): Piece {
  return { quoted: shortened(text, LONGEST_PROSE) };
}

/** Text that cannot steer a terminal. A long one loses its middle, since a path tells most at its ends. */
export function shortened(text: string, longest: number): string {
  // A long run of backticks would need a longer one on either side in Markdown.
  const characters = [...printable(text).replace(/`{4,}/g, (run) => "\\x60".repeat(run.length))];
  if (characters.length <= longest) return characters.join("");
  const half = Math.floor((longest - 1) / 2);
  return `${characters.slice(0, half).join("")}…${characters.slice(-half).join("")}`;
}

/** The rows of the first items, and a note on the rest. */
export function firstOf<Item>(
  items: Item[],
  most: number,
  rowOf: (item: Item) => Row,
  more: string = "",
): Required<Pick<Section, "rows" | "notes">> {
  const rest = items.length - most;
  return {
    rows: items.slice(0, most).map(rowOf),
    notes: rest > 0 ? [[`And ${rest} more${more && ` ${more}`}, which \`runcage review --json\` lists.`]] : [],
  };
}
