// Random git sessions, played in the cage and beside it. More of them: RUNCAGE_TEST_SEEDS=200.
import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { SECRET } from "../../support/home.js";
import { seededRandom } from "../../support/random.js";
import { project, SETTINGS } from "../support.js";

const SEEDS = Array.from({ length: Number(process.env.RUNCAGE_TEST_SEEDS ?? 3) }, (_, seed) => seed + 1);
const CLOCK = "export GIT_AUTHOR_DATE='1700000000 +0000' GIT_COMMITTER_DATE='1700000000 +0000' GIT_EDITOR=true";
const START = `${CLOCK}
  git commit -q --amend --reset-author -m start
  save() { git add -A; git commit -qm "$1"; }
  mkdir .vscode; echo one >${SETTINGS}; echo PORT=1 >.env.development; save one
  git switch -qc a; echo two >${SETTINGS}; save two; echo three >${SETTINGS}; echo a >src/a; save three
  git switch -qc b main; mkdir .husky; echo hook >.husky/pre-push; chmod +x .husky/pre-push; echo b >.envrc; save b
  git switch -qc c; chmod +x .envrc; git rm -qr .husky; echo c >${SETTINGS}; save c
  git switch -q main; git init -q --bare src/r.git; echo r.git >>.git/info/exclude; git remote add origin $PWD/src/r.git`;
const STATE = `git for-each-ref; git rev-parse HEAD; git status -s; git config --local -l | grep -v url=
  find . -name .git -prune -o -name r.git -prune -o -type f -printf '%m ' -exec cksum {} ';' | sort`;

function commandsFor(seed) {
  const { pick } = seededRandom(seed);
  const branch = () => pick(["main", "a", "b", "c"]);
  const kinds = [
    () => `git switch ${branch()}`,
    () => `git switch ${branch()}`,
    () => `git merge ${branch()} || git merge --abort`,
    () => `git rebase ${branch()} || git rebase --abort`,
    () => `git cherry-pick ${branch()} || git cherry-pick --abort`,
    () => `git reset --${pick(["hard", "keep"])} ${branch()}`,
    () => `git restore -s ${branch()} ${pick([".", ".vscode"])}`,
    (step) => `echo ${step} >>src/${pick(["a", "b"])}; git add -A; git commit -m ${step}`,
    () => "git commit -am all",
    () => "git stash",
    () => "git stash pop || git reset --hard",
    () => `git push -fu origin ${branch()}`,
    (step) => `git switch -c new${step} -t ${branch()}; git branch -m renamed${step}`,
  ];
  return Array.from({ length: 14 }, (_, step) => `{ ${pick(kinds)(step)}; } >/dev/null 2>&1; echo "${step} $?"`);
}

test.each(SEEDS)("session %i gives the same history and tree, or a named refusal with nothing lost", async (seed) => {
  const [caged, control] = [await project(START), await project(START)];
  const commands = commandsFor(seed);
  // Two runs, so that the second meets the first one's commits.
  for (const part of [commands.slice(0, 7), commands.slice(7)]) {
    const script = [CLOCK, ...part].join("\n");
    const result = await caged.sh(script);
    const uncaged = spawnSync("bash", ["-c", script], { cwd: control.project, env: control.env, encoding: "utf8" });
    expect(caged.read(".env")).toContain(SECRET);
    expect(caged.outside("git log --all -p")).not.toContain(SECRET);
    const [got, expected] = [result.stdout + caged.outside(STATE), uncaged.stdout + control.outside(STATE)];
    const isNamed = result.warnings.some(({ code }) => ["CHANGES_HELD", "CHANGE_REFUSED"].includes(code));
    if (got !== expected && isNamed) {
      expect(["one", "two", "three", "c"]).toContain(caged.read(SETTINGS));
      expect(caged.outside("git fsck --no-dangling")).toBe("");
      return;
    }
    expect(got, script).toBe(expected);
  }
});
