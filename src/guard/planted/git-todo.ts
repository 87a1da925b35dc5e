import { contentOf, TODO_FILE } from "../baseline/git-state.js";
import type { GitChange, Search } from "./search.js";

/** In the state of unfinished work: which file, which of its lines, and what `--continue` would do with them. */
const OBEYED: { file: RegExp; line: RegExp; reason: string }[] = [
  { file: TODO_FILE, line: /^\s*(?:exec|x)\s/, reason: "has an `exec` line, which `git rebase --continue` would run" },
  {
    file: /^rebase-(?:merge|apply)\/strategy$/,
    line: /^(?!(?:ort|recursive|resolve|octopus|ours|subtree)$)./s,
    reason: "names a merge program, which `git rebase --continue` would run",
  },
  {
    file: /^rebase-(?:merge|apply)\/strategy_opts$/,
    line: /^(?!(?:[ '"]*(?:--)?(?:ours|theirs|patience|histogram|ignore-(?:all-space|space-change))[ '"]*)$)./s,
    reason: "holds options that `git rebase --continue` would hand to the merge program",
  },
  {
    file: /^rebase-(?:merge|apply)\/gpg_sign_opt$/,
    line: /^(?!-S$)./s,
    reason: "chooses the key with which `git rebase --continue` would sign",
  },
  {
    // Whatever is not plainly harmless, since git reads this file as a config, in any spelling.
    file: /^sequencer\/opts$/,
    line: /^(?!\[options\]$|\t(?:no-commit|edit|signoff|record-origin|mainline|allow-[a-z-]+|(?:keep|drop)-redundant-commits) = \w+$)./s,
    reason: "holds a merge program, a key or other options that `git cherry-pick --continue` would use",
  },
  {
    file: /^rebase-apply\/apply-opt$/,
    line: /--(?:directory|unsafe|build-fake)/,
    reason: "holds options with which `git am --continue` would write elsewhere",
  },
];

/** Lists what the run added to an unfinished rebase, cherry-pick or `git am`, and git would run or apply on going on. */
export function checkUnfinishedWork({ findings }: Search, { before, after, changed }: GitChange): void {
  const linesOf = (content: Buffer | undefined): string[] => content?.toString("latin1").split("\n") ?? [];
  for (const name of changed.filter((each) => after.files.get(each)?.type === "file")) {
    const path = `${after.directory}/${name}`;
    if (/^rebase-apply\/\d+$/.test(name)) {
      const next = Number(linesOf(contentOf(after, "rebase-apply/next"))[0]);
      const done = Number(name.slice(name.indexOf("/") + 1)) <= next;
      if (!done) findings.add(path, "a patch that `git am --continue` would apply, to protected files too");
    }
    const obeyed = OBEYED.find(({ file }) => file.test(name));
    if (!obeyed) continue;
    const content = contentOf(after, name);
    const old = new Set(linesOf(before?.contents.get(name)));
    if (!content) findings.gaps.add(`${path} cannot be read.`);
    if (linesOf(content).some((line) => !old.has(line) && obeyed.line.test(line))) findings.add(path, obeyed.reason);
  }
}
