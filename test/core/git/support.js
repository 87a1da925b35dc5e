import { execFileSync } from "node:child_process";
import { gitRunner } from "../../../src/core/enforce/caged-git.js";
import { Disk } from "../../../src/core/policy/disk.js";
import { openGitDirectory } from "../../../src/core/policy/git/open.js";
import { makeHome, writeFiles } from "../../support/home.js";

/** A new repository with one commit. `program` is the git to use, outside and in the cage, if not the system's. */
export function makeRepository(initOptions = [], program = undefined) {
  const { home, env } = makeHome();
  const project = `${home}/projects/other`;
  writeFiles(project, { README: "hello\n" });
  const git = (...args) =>
    execFileSync(program?.path ?? "git", args, { cwd: project, env, encoding: "utf8", stdio: "pipe" }).trim();
  git("init", "-q", ...initOptions);
  git("add", "-A");
  git("commit", "-qm", "start");

  const common = `${project}/.git`;
  const runner = gitRunner({ hostEnv: process.env, program });
  const open = () => {
    const disk = new Disk();
    const caged = openGitDirectory(runner, { disk, homeRoot: home }, { own: common, common }).with({ write: [common] });
    const inWorktree = (id) => caged.with({ env: { GIT_DIR: `${common}/worktrees/${id}`, GIT_COMMON_DIR: common } });
    return { caged, worktrees: new Map(disk.list(`${common}/worktrees`).map((id) => [id, inWorktree(id)])) };
  };
  return { home, project, common, git, runner, open };
}
