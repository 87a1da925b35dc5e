import type { Word } from "./shell-syntax.js";
import type { Variables } from "./shell-variables.js";
import { literal, parseShell } from "./shell.js";

/** Anything longer is a library, such as nvm or bash's completions. Parsing those whole would slow every start. */
const LIBRARY_LENGTH = 16384;
const FUNCTION_START = /^(?:function [\w:.-]+(?: ?\(\))?|[\w:.-]+ ?\(\))\s{0,4}\{\r?$/gm;
/** In a function: what may source a file, or set a variable to a path. */
const RELEVANT = /[\s;&|({\\](?:source|\.)[ \t]|(?:\w=| in )["']?(?:[~/]|\$\{?[A-Z])/g;

/**
 * Calls `follow` with each path that a script sources, at the point where it does, so that a variable set in the sourced
 * file counts below. False if a part was nested too deeply to be read.
 */
export function forEachSourced(text: string, variables: Variables, follow: (path: string) => void): boolean {
  return forEachCommand(text, variables, ([program, first, second]) => {
    const name = literal(program);
    const file = literal(first) === "--" ? second : first;
    if ((name !== "." && name !== "source") || !file) return;
    for (const path of variables.fields([file])[0] ?? []) if (path) follow(path);
  });
}

/** The same for every command, with the variables as they are at that point. */
export function forEachCommand(text: string, variables: Variables, visit: (words: Word[]) => void): boolean {
  const scripts = (text.length > LIBRARY_LENGTH ? piecesOfLibrary(text) : [text]).map(parseShell);
  for (const { words } of scripts.flatMap(({ commands }) => commands)) visit(variables.apply(words));
  return !scripts.some(({ tooDeep }) => tooDeep);
}

/** All that stands outside functions, and of each function the lines that may matter. */
function piecesOfLibrary(text: string): string[] {
  const pieces: string[][] = [];
  let at = 0;
  for (const { index } of text.matchAll(FUNCTION_START)) {
    if (index < at) continue;
    const end = text.indexOf("\n}", index);
    if (end < 0) break;
    pieces.push([text.slice(at, index)], relevantLines(text.slice(index, end + 1)));
    at = end + 2;
  }
  return [...pieces.flat(), text.slice(at)];
}

/** `body` ends in a newline. */
function relevantLines(body: string): string[] {
  const lines: string[] = [];
  let end = 0;
  for (const { index } of body.matchAll(RELEVANT)) {
    if (index < end) continue;
    const start = body.lastIndexOf("\n", index) + 1;
    end = body.indexOf("\n", start);
    while (body[end - 1] === "\\" && end + 1 < body.length) end = body.indexOf("\n", end + 1);
    lines.push(body.slice(start, end));
  }
  return lines;
}
