import * as fs from "node:fs";
import { applyEdits, findNodeAtLocation, modify, parseTree, type Node } from "jsonc-parser";
import { basename, dirname } from "node:path";
import { decodeName, encodeName, fsPath } from "../base/names.js";
import { CageError } from "../contract/errors.js";
import { messageOf } from "../base/errors.js";
import { publishOnce, replaceFile } from "../fs/replace.js";
import { readConfigFile } from "./file.js";
import type { Key } from "./findings.js";

const TRIES = 5;
const EMPTY = "{}\n";

class ChangedMeanwhile extends Error {}

/**
 * Replaces a config file whole or not at all, with its mode, and makes it if it is missing. An editor takes no lock,
 * so if the file changes while `edit` is at work, that is called again with the new text.
 */
export async function rewriteConfig(file: string, edit: (text: string) => Promise<string>): Promise<void> {
  try {
    for (let tries = 0; tries < TRIES; tries++) {
      const before = read(file);
      const text = before ? decodeName(before) : EMPTY;
      const edited = await edit(text);
      if (edited === text || replace(file, before, encodeName(edited))) return;
    }
    throw new Error("it keeps changing");
  } catch (cause) {
    if (cause instanceof CageError) throw cause;
    const message = `The config file ${file} was not changed: ${messageOf(cause)}. Edit it by hand, or use --config.`;
    throw new CageError("CONFIG_INVALID", message, { cause });
  }
}

function read(file: string): Buffer | undefined {
  return fs.lstatSync(fsPath(file), { throwIfNoEntry: false }) && readConfigFile(file).bytes;
}

/** False if the file is no longer as it was `before`. */
function replace(file: string, before: Buffer | undefined, bytes: Buffer): boolean {
  if (!before) {
    fs.mkdirSync(fsPath(dirname(file)), { recursive: true, mode: 0o700 });
    return publishOnce(dirname(file), basename(file), bytes);
  }
  // A rename would get past a mode that was meant to keep the file as it is.
  fs.accessSync(fsPath(file), fs.constants.W_OK);
  const { uid, gid, mode } = fs.statSync(fsPath(file));
  try {
    replaceFile(dirname(file), basename(file), bytes, {
      durable: true,
      adjust(draft) {
        fs.fchownSync(draft, uid, gid);
        fs.fchmodSync(draft, mode);
      },
      beforeRename() {
        // probe save-looks-again: remove
        if (!read(file)?.equals(before)) throw new ChangedMeanwhile();
      },
    });
    return true;
  } catch (error) {
    if (error instanceof ChangedMeanwhile) return false;
    throw error;
  }
}

/** The text of a config with `value` in the list at `key`. Comments, line ends and the layout elsewhere stay. */
export function withListEntry(text: string, key: Key, value: string): string {
  const [, mark = "", body = ""] = /^(\ufeff*)(.*)$/s.exec(text) ?? [];
  const root = parseTree(body, [], { allowTrailingComma: true }) as Node;
  const list = findNodeAtLocation(root, key);
  if (list?.children?.some((entry) => entry.value === value)) return text;

  let depth = key.length;
  while (!findNodeAtLocation(root, key.slice(0, depth))) depth--;
  const parent = findNodeAtLocation(root, key.slice(0, depth)) as Node;
  const at = insertionIndex(body, parent);
  const indent = /^[ \t]+(?=")/m.exec(body)?.[0] ?? "  ";
  const formattingOptions = { insertSpaces: !indent.includes("\t"), tabSize: indent.length };
  const options = { formattingOptions, getInsertionIndex: () => at, isArrayInsertion: true };
  if (parent === list) return mark + applyEdits(body, modify(body, [...key, at], value, options));
  if (parent.type === "object") return mark + applyEdits(body, modify(body, key, [value], options));
  // A word such as `"network": "none"` gives way to the object that holds the list.
  const inner = key.slice(depth).reduceRight<unknown>((held, part) => ({ [part]: held }), [value]);
  return mark + applyEdits(body, modify(body, key.slice(0, depth), inner, options));
}

/** At the end, unless that would come between the last member and its comment. */
function insertionIndex(text: string, { children = [] }: Node): number {
  const last = children.at(-1);
  const isCommented = last && /^[ \t,]*\/[/*]/.test(text.slice(last.offset + last.length));
  return isCommented ? 0 : children.length;
}
