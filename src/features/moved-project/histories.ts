// Where each agent notes a project's path in its HOME. Runs wrote all of it, so no link is followed.
import { futimesSync } from "node:fs";
import { sha256 } from "../../core/base/digest.js";
import { movedPath, withMovedPaths, type Move } from "../../core/base/moved-paths.js";
import { HostileTree } from "../../core/fs/hostile-tree.js";

const LARGEST_FILE = 256 * 1024 ** 2;
const LONGEST_CLAUDE_NAME = 200;
/** Codex has a directory for each year, month and day. */
const CODEX_DEPTH = 3;

const AGENTS: Record<string, (home: HostileTree, move: Move) => void> = {
  "Claude Code": refileClaude,
  Codex: (home, move) => refileCodex(home, move, ".codex/sessions", CODEX_DEPTH),
  "Gemini CLI": refileGemini,
};

/** Makes the agents find their sessions at a project's new path. Returns what failed. */
export function refileHistories(home: string, move: Move): { agent: string; error: unknown }[] {
  const tree = new HostileTree(home);
  return Object.entries(AGENTS).flatMap(([agent, refile]) => {
    try {
      refile(tree, move);
      return [];
    } catch (error) {
      return { agent, error };
    }
  });
}

/** It has a directory for each one that it was started in, named after the path. */
function refileClaude(home: HostileTree, move: Move): void {
  const projects = ".claude/projects";
  const [from, to] = [claudeName(move.from), claudeName(move.to)];
  // Whichever way the names overlap, this order frees a name before it is needed.
  const names = (home.list(projects) ?? []).sort((one, other) => one.length - other.length);
  if (to.length > from.length) names.reverse();
  for (const name of names) {
    if (name !== from && !name.startsWith(`${from}-`)) continue;
    const newName = name === from ? to : claudeName(move.to + name.slice(from.length));
    if (newName !== name) merge(home, `${projects}/${name}`, `${projects}/${newName}`);
  }
  rewrite(home, ".claude.json", (text) => movedJson(text, move));
  rewrite(home, ".claude/history.jsonl", (text) => text.replace(/^.+$/gm, (line) => movedJson(line, move)));
}

/** A long name is cut, and ends in a hash of the path. */
function claudeName(path: string): string {
  const name = path.replace(/[^a-zA-Z0-9]/g, "-");
  if (name.length <= LONGEST_CLAUDE_NAME) return name;
  let hash = 0;
  for (let at = 0; at < path.length; at++) hash = (hash * 31 + path.charCodeAt(at)) | 0;
  return `${name.slice(0, LONGEST_CLAUDE_NAME)}-${Math.abs(hash).toString(36)}`;
}

/** A session's first line has its directory, and so has the line that starts each turn. */
function refileCodex(home: HostileTree, move: Move, directory: string, depth: number): void {
  const lines = /^\{[^{\n]*"type":"(?:session_meta|turn_context)"[^\n]*/gm;
  for (const name of home.list(directory) ?? []) {
    const path = `${directory}/${name}`;
    if (name.endsWith(".jsonl")) rewrite(home, path, (text) => text.replace(lines, (line) => movedJson(line, move)));
    else if (depth > 0) refileCodex(home, move, path, depth - 1);
  }
}

/** It names a project's directories in a list, and each says whose it is. Older versions name them by a digest of the path. */
function refileGemini(home: HostileTree, move: Move): void {
  rewrite(home, ".gemini/projects.json", (text) => movedJson(text, move));
  for (const directory of [".gemini/tmp", ".gemini/history"]) {
    merge(home, `${directory}/${sha256(move.from)}`, `${directory}/${sha256(move.to)}`);
    for (const name of home.list(directory) ?? []) {
      rewrite(home, `${directory}/${name}/.project_root`, (text) => movedPath(text.trim(), move));
    }
  }
}

/** Nothing is replaced: where both have a name, each keeps its own. */
function merge(home: HostileTree, from: string, to: string): void {
  const present = home.list(to);
  if (!present) return home.move(from, to);
  for (const name of home.list(from) ?? []) {
    if (!present.includes(name)) home.move(`${from}/${name}`, `${to}/${name}`);
  }
  home.removeIfEmpty(from);
}

/** The file keeps its time, by which agents find the latest session. */
function rewrite(home: HostileTree, path: string, change: (text: string) => string): void {
  const file = home.read(path, LARGEST_FILE);
  if (file.problem === "too-large" || file.problem === "unreadable") throw new Error(`${path} is ${file.problem}`);
  if (file.problem) return;
  const present = file.bytes.toString();
  const text = change(present);
  if (text !== present) home.write(path, text, { adjust: (fd) => futimesSync(fd, file.stats.atime, file.stats.mtime) });
}

/** What is no JSON stays as it is. */
function movedJson(text: string, move: Move): string {
  try {
    return JSON.stringify(withMovedPaths(JSON.parse(text), move));
  } catch {
    return text;
  }
}
