// A run, a second run and a person take turns at random file and git work. After each turn the test looks from outside at
// what has changed, so it knows who changed what without asking runcage.
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect } from "vitest";
import { cageIn } from "../../support/cage.js";
import { seededRandom } from "../../support/random.js";
import { undoable } from "./support.js";

const WRITERS = ["run", "second", "person"];
const AGENT = { agent: "claude", undo: undefined, dotenv: undefined };
const PREPARE = `echo data/ >>.gitignore; mkdir data
  for who in run second person shared; do mkdir $who; for n in 0 1; do echo old >$who/$n; done; echo old >data/$who; done
  git add -A; git commit -qm files; git branch run-0; git branch person-0; git branch shared-0; git pack-refs --all
  echo old-stash >>shared/0; git stash -q; git worktree add -q ../other -b other`;
/** A line for each file, ref, HEAD, staged file and entry of the stash: its key, a tab and its value. */
const LOOK = `export GIT_OPTIONAL_LOCKS=0
  git for-each-ref --format='%(refname)' refs/heads refs/tags | while read -r ref; do
    echo "ref $ref	$(git log --format='%h %s' "$ref" | xargs)"; done
  git stash list --format='stash %H	%gs'
  for top in app other; do cd ../$top
    echo "head $top	$(git symbolic-ref -q HEAD || git rev-parse HEAD)"
    git ls-files --format="index $top/%(path)	%(objectmode) %(objectname) %(stage)"
    find . -name .git -prune -o -type f -printf "file $top/%P\\t%m\\n"
    grep -r --exclude-dir=.git --exclude=.git '' . | sed "s#^./\\([^:]*\\):#file $top/\\1\\t#"
  done`;

/** Plays one seed in a made-up home, and checks the undo. Gives whether it went through. */
export async function playThreeWriters(seed, place) {
  const random = seededRandom(seed);
  place.env.ANTHROPIC_API_KEY = "made-up";
  const made = await undoable(PREPARE, AGENT, place);
  const other = join(place.project, "../other");
  const second = await cageIn(place, AGENT, { cwd: random.pick([place.project, other, other]) });
  const history = new History(() => look(made));
  const shells = { run: await shellIn(made.cage), second: await shellIn(second.cage) };
  const play = async (writer) => {
    const script = `{ ${operation(random, writer, `${writer}.${history.turns.length}`)}; } >/dev/null 2>&1 </dev/null || true`;
    const where = random.pick([place.project, other]);
    if (writer === "person") made.outside(script, where);
    else await shells[writer].play(script);
    history.note(writer, `${writer === "person" && where === other ? "(other) " : ""}${script}`);
  };
  for (let turn = 0; turn < 12; turn++) await play(random.pick([...WRITERS, "run"]));
  const { id } = await shells.run.end();
  history.endedAt = history.turns.length;
  for (let turn = random.below(4); turn > 0; turn--) await play(random.pick(["second", "person"]));
  await shells.second.end();

  const result = await made.undo({ id });
  const story = `${history.story()}\nsecond: ${second.settings.workspace}\n${JSON.stringify(result, null, 1)}`;
  const now = look(made);
  expect(made.outside("git fsck --no-dangling --no-progress 2>&1"), story).toBe("");
  if (result.ok) {
    expect(history.faultsIn(now, result), story).toEqual([]);
  } else {
    expect(now, story).toEqual(history.last);
    expect(result.conflicts, story).not.toEqual([]);
    expect(history.hasContest(result.conflicts), story).toBe(true);
  }
  return result.ok;
}

/** Most of a writer's work is on files and branches of its own, so that most undos can go through. */
function operation({ below, pick }, writer, token) {
  const owner = () => (below(10) === 0 ? "shared" : writer);
  const file = `${owner()}/${below(3)}`;
  const branch = `${owner()}-${below(2)}`;
  const edit = `mkdir -p ${file.split("/")[0]}; echo ${token} >>${file}`;
  const commit = `${edit}; git add ${file}; git commit -m ${token} ${file}`;
  return pick([
    edit,
    edit,
    `{ cat ${file}; echo ${token}; } >${file}.new; mv ${file}.new ${file}`,
    `echo ${token} >>data/${owner()}`,
    `rm ${pick([file, `data/${owner()}`, `-r ${writer}`])}`,
    `mv ${file} ${owner()}/${below(3)}`,
    `mv -T ${writer} ${writer}-moved`,
    `chmod +x ${file}`,
    `${edit}; git add ${file}`,
    `git rm -f ${file}`,
    commit,
    commit,
    `git switch -C ${branch}; ${commit}`,
    `git switch ${branch}`,
    `git branch -f ${branch} $(git commit-tree -p HEAD -m ${token} HEAD^{tree})`,
    `git branch ${pick(["-D", "-M", "-f"])} ${branch} ${pick(["", `${writer}-renamed`])}`,
    `git tag ${pick(["-f", "-d", `-fam ${token}`])} tag-${branch}`,
    `${edit}; git stash push -u -m ${token} -- ${file}`,
    `git stash ${pick(["pop", "drop"])}`,
    `git ${pick(["gc", "gc --prune=now", "pack-refs --all"])}`,
    "git status",
    `git ${pick(["status", "reset", "reset --hard", "add -A", `rebase ${branch}`, `commit --amend -m ${token}`])}`,
  ]);
}

class History {
  turns = [];
  endedAt = Infinity;

  constructor(look) {
    this.look = look;
    this.first = look();
    this.last = this.first;
  }

  note(writer, script) {
    const before = this.last;
    this.last = this.look();
    const keys = keysOf(before, this.last).filter((key) => before[key] !== this.last[key]);
    this.turns.push({ writer, script, keys, before, after: this.last, at: this.turns.length });
  }

  story() {
    return this.turns
      .map(({ writer, script, at }) => `${at === this.endedAt ? "(ended)\n" : ""}${writer}: ${script}`)
      .join("\n");
  }

  /** Each way in which an undo that went through has left the run's change, or taken somebody else's. */
  faultsIn(now, { kept, restored, removed }) {
    const isNamed = (key, paths) => paths.some((path) => path.endsWith(`/${key.replace(/^\w+ /, "")}`));
    const checkedOut = kept.filter(({ reason }) => reason === "checked-out").map(({ path }) => path);
    return keysOf(this.first, this.last, now).flatMap((key) => {
      const turns = this.turns.filter(({ keys }) => keys.includes(key));
      const ofOthers = turns.filter(({ writer }) => writer !== "run");
      const fault = (what) => `${key}: ${what}. It was ${this.first[key]}, then ${this.last[key]}, and is ${now[key]}`;
      if (ofOthers.length === turns.length) return now[key] === this.last[key] ? [] : fault("others' change is gone");
      if (ofOthers.length === 0)
        return now[key] === this.first[key] || isNamed(key, checkedOut) ? [] : fault("the run's change is left");
      if (now[key] === this.last[key]) {
        const isSettled = now[key] === this.first[key] || turns.at(-1).writer !== "run" || isNamed(key, checkedOut);
        return isSettled || this.#isNetNothing(key, turns, "run") ? [] : fault("the run's change is left");
      }
      // What others write into a file after the run has opened it cannot be told from the run's. It is named, and saved.
      const isUntellable = turns[0].writer === "run" && ofOthers.every(({ at }) => at < this.endedAt);
      if (key.startsWith("file ") && isUntellable && isNamed(key, [...restored, ...removed])) return [];
      const tokens = ofOthers.map(({ writer, at }) => new RegExp(`${writer}\\.${at}\\b`));
      const lost = tokens.filter((token) => token.test(this.last[key] ?? "") && !token.test(now[key] ?? ""));
      const wasLast =
        turns.at(-1).writer !== "run" && turns.findLast(({ writer }) => writer === "run").after[key] !== this.last[key];
      return lost.length > 0 || wasLast ? fault("others' change is gone") : [];
    });
  }

  /** Whether the run and others changed one thing. A lone file of git's can hide who did what, and then counts as one. */
  hasContest(conflicts) {
    const writersOf = (isOfIt) =>
      new Set(this.turns.filter(({ keys }) => keys.some(isOfIt)).map(({ writer }) => writer === "run"));
    const isContested = (key) => writersOf((other) => other === key).size === 2;
    const isInGit = conflicts.every((path) => path.includes("/.git/"));
    const othersUsedGit = this.turns.some(({ writer, script }) => writer !== "run" && script.includes("git "));
    const isMoveOfOthers = this.turns.some(
      ({ writer, script }) => writer === "run" && /mv .*shared|stash|reset --hard|rebase|switch/.test(script),
    );
    return this.turns.flatMap(({ keys }) => keys).some(isContested) || (isInGit && othersUsedGit) || isMoveOfOthers;
  }

  #isNetNothing(key, turns, writer) {
    const own = turns.filter((turn) => turn.writer === writer);
    return own[0].before[key] === own.at(-1).after[key];
  }
}

function keysOf(...states) {
  return [...new Set(states.flatMap((state) => Object.keys(state)))];
}

function look({ outside }) {
  const state = {};
  for (const [key, value] of outside(LOOK)
    .trimEnd()
    .split("\n")
    .map((line) => line.split("\t"))) {
    state[key] = key in state ? `${state[key]} ${value}` : value;
  }
  return state;
}

/** A run that does one script after another, as it is told. */
async function shellIn(cage) {
  const live = await cage.spawn(["bash"]);
  const lines = createInterface(live.stdout);
  return {
    async play(script) {
      live.stdin.write(`${script}; echo done\n`);
      await once(lines, "line");
    },
    end() {
      live.stdin.end();
      return live.result;
    },
  };
}
