// A misspelt `paths` or `dryRun` would undo or remove more than was meant, so these are checked like a run's options.
import * as z from "zod/mini";
import type { RunChoice, UndoOptions } from "../contract/changes.js";
import type { AcceptOptions, HeldChoice } from "../contract/held.js";
import type { AllowOptions } from "../contract/live.js";
import type { OptionTable } from "./options.js";
import { word, words } from "./shapes.js";

const FLAG = { schema: z.boolean, rule: "must be true or false" };

export const CHOICE_OPTIONS: OptionTable<RunChoice> = {
  id: { schema: z.string, rule: "must be a run's id, or the start of one" },
  cwd: { schema: z.string, rule: "must be a path as a string" },
};

export const UNDO_OPTIONS: OptionTable<UndoOptions> = {
  ...CHOICE_OPTIONS,
  paths: { schema: () => z.array(z.string()), rule: "must be a list of paths" },
  force: FLAG,
};

export const HELD_OPTIONS: OptionTable<HeldChoice> = { ...CHOICE_OPTIONS, paths: UNDO_OPTIONS.paths };

export const ACCEPT_OPTIONS: OptionTable<AcceptOptions> = {
  ...HELD_OPTIONS,
  discard: FLAG,
  digests: { schema: () => z.array(z.string()), rule: "must be a list of digests" },
};

export const GC_OPTIONS: OptionTable<{ dryRun?: boolean }> = { dryRun: FLAG };

const WORDS = { schema: words, rule: "must be a list of strings" };

export const ALLOW_OPTIONS: OptionTable<AllowOptions> = {
  ...CHOICE_OPTIONS,
  hosts: WORDS,
  read: WORDS,
  write: WORDS,
  notSecret: WORDS,
  save: FLAG,
  configFile: { schema: word, rule: "must be a path as a string" },
};
