import { parentOf } from "../../base/paths.js";
import type { Output, Part, Word } from "./shell-syntax.js";
import { literal, withoutKeywords } from "./shell.js";

/** Every text that a word may become. Empty if only running the script would tell. */
export type Values = string[];

const DECLARING = new Set(["export", "local", "readonly", "declare", "typeset"]);
/** These print another spelling of the path that they are given. The last is direnv's. */
const SAME_PATH = new Set(["realpath", "readlink", "expand_path"]);
const ASSIGNMENT = /^([A-Za-z_]\w*)=/;
/** No path is longer. */
const LENGTH_LIMIT = 4096;
const BRANCH_LIMIT = 8;
/** Each value that is made costs its length, and this much for being one more. */
const VALUE_COST = 32;
const BUDGET = 16 << 20;

/** A shell's variables, as far as they can be known without running it. A loop's variable has all its values at once. */
export class Variables {
  #values = new Map<string, Values>();
  #budget = BUDGET;
  #openBranches = 0;

  constructor(environment: Record<string, string | undefined>) {
    for (const [name, value] of Object.entries(environment)) if (value) this.#values.set(name, [value]);
    // `~name` is read as a variable of that name.
    if (environment.USER) this.#values.set(`~${environment.USER}`, this.get("HOME"));
  }

  /** Variables that multiply each other have used up the work allowed, so that nothing is known any longer. */
  get exhausted(): boolean {
    return this.#budget < 0;
  }

  /** Counts work that the caller does with the values against the same limit. False once that is used up. */
  spend(cost: number): boolean {
    this.#budget -= cost;
    return !this.exhausted;
  }

  get(name: string): Values {
    return this.#values.get(name) ?? [];
  }

  set(name: string, values: Values): void {
    this.#values.set(name, values);
  }

  /** Forgets afterwards what `work` assigns, as the end of a shell does. */
  temporarily(work: () => void): void {
    const before = this.#values;
    if (this.spend(before.size * VALUE_COST)) this.#values = new Map(before);
    work();
    this.#values = before;
  }

  /** Takes over what a command assigns, and gives what is left of it: the program and its arguments, if any. */
  apply(command: Word[]): Word[] {
    const words = withoutKeywords(command);
    const name = literal(words[0]) ?? "";
    const keywords = [...command.slice(0, command.length - words.length).map(literal), name];
    this.#openBranches += keywords.filter((keyword) => keyword === "if" || keyword === "case").length;
    if (name === "fi" || name === "esac" || name === "end") this.#openBranches = Math.max(0, this.#openBranches - 1);

    if (name === "for") this.set(literal(words[1]) ?? "", this.fields(words.slice(3)).flat());
    else if (name === "set") this.#setAsFish(words.slice(1));
    else if (name === ":") this.fields(words);
    else if (DECLARING.has(name)) for (const word of words) this.#assignWord(word);
    else {
      for (const [at, word] of words.entries()) {
        const wasAssignment = this.#assignWord(word);
        if (!wasAssignment) return words.slice(at);
      }
    }
    return [];
  }

  /** The arguments that these words become: a variable that stands alone and unquoted is split at blanks. */
  fields(words: Word[]): Values[] {
    return words.flatMap((word) => {
      const [part] = word;
      const values = this.expand(word);
      const splits = word.length === 1 && typeof part === "object" && "name" in part && !part.quoted;
      const fields = splits && values.length === 1 ? values[0]?.match(/\S+/g) : undefined;
      return fields && this.spend(fields.length * VALUE_COST) ? fields.map((field) => [field]) : [values];
    });
  }

  expand(word: Word): Values {
    let values = [""];
    for (const part of word) {
      const endings = this.#valuesOf(part);
      const longer: Values = [];
      for (const start of values) {
        for (const ending of endings) {
          const length = start.length + ending.length;
          if (!this.spend(VALUE_COST + Math.min(length, LENGTH_LIMIT))) return [];
          if (length <= LENGTH_LIMIT) longer.push(start + ending);
        }
      }
      values = longer;
    }
    return values;
  }

  #valuesOf(part: Part): Values {
    if (typeof part === "string") return [part];
    if ("choices" in part) return part.choices;
    if ("last" in part) return this.#printedBy(part);
    const values = this.get(part.name);
    if (!part.fallback || (values.length > 0 && values[0] !== "")) return values;
    const fallback = this.expand(part.fallback.word);
    if (part.fallback.assigns) this.#assign(part.name, fallback);
    return fallback;
  }

  /** Knows the commands with which a script finds its own directory, or its checkout. */
  #printedBy({ last, before }: Output): Values {
    const name = literal(last[0]) ?? "";
    const operandOf = (words: Word[]): Values => (words.length > 1 ? this.expand(words.at(-1) ?? []) : []);
    if (name === "dirname") return operandOf(last).map((path) => (path.includes("/") ? parentOf(path) : "."));
    if (SAME_PATH.has(name)) return operandOf(last);
    if (name === "pwd") return before.slice(0, 2).map(literal).includes("cd") ? operandOf(before) : this.get("PWD");
    const asksForTop = name === "git" && literal(last.at(-1)) === "--show-toplevel";
    return asksForTop ? this.get("GIT_WORK_TREE") : [];
  }

  #assignWord([first, ...rest]: Word): boolean {
    const name = typeof first === "string" ? ASSIGNMENT.exec(first)?.[1] : undefined;
    if (typeof first !== "string" || !name) return false;
    this.#assign(name, this.expand([first.slice(name.length + 1), ...rest]));
    return true;
  }

  #setAsFish(words: Word[]): void {
    const start = words.findIndex((word) => !literal(word)?.startsWith("-"));
    this.#assign(literal(words[start]) ?? "", this.fields(words.slice(start + 1)).flat());
  }

  /** Nobody knows which branch of an `if` is taken, so there the latest earlier values stay possible. */
  #assign(name: string, values: Values): void {
    if (name === "HOME" || values.length === 0) return;
    const earlier = this.#openBranches > 0 ? this.get(name).slice(0, BRANCH_LIMIT) : [];
    this.set(name, [...new Set([...values, ...earlier])]);
  }
}
