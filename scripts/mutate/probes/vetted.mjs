const DIRECTORY = "src/changes/vetted";
const HISTORY = `${DIRECTORY}/history/users-history.ts`;
const test = (name, title) => [`test/vetted/${name}.test.js`, title];
const INSTALLED = /by-run/;

export default [
  {
    guarantee: "A run changes only harmless keys of git's config, and overwrites no change of the user's.",
    mechanism:
      "It writes a private draft. The supervisor judges one copy of it, and installs that under git's own lock.",
    limit: "A run can change remotes, which gives a warning.",
    probes: {
      "config-keys-are-judged": {
        edits: [[`${DIRECTORY}/config/writes.ts`, "    judgeConfig(", "    if (isNew) judgeConfig("]],
        test: test("config", "a refusal names the key in the denial's remedy, and in a warning whatever the status"),
        failure: /fsmonitor/,
      },
      "config-is-not-overwritten": {
        edits: [[`${DIRECTORY}/config/writes.ts`, "isSame(readVersion(config), base)", "isSame(base, base)"]],
        test: test("races", "a change that the user makes while the run holds the config's lock is not overwritten"),
        failure: /refused/,
      },
      "protect-setting-is-not-vetted": {
        edits: [[`${DIRECTORY}/vetter.ts`, "VETTED_RULES.includes(rule)", "!VETTED_RULES.includes(`-${rule}`)"]],
        test: test("config", "under the user's own protect entry nothing is vetted"),
        failure: /not to be/,
      },
    },
  },
  {
    guarantee: "A protected file gets only content that is the user's own, or that the user accepts.",
    mechanism: "Each run's commits are recorded in stateDir, and the way to a version is checked against its hashes.",
    limit: "A run can bring back any version that the user's history has.",
    probes: {
      "brought-commits-are-not-the-users": {
        edits: [[HISTORY, "!this.#brought.commit.has(id)", 'id !== ""']],
        test: test("tracked", "a commit that a run brought in on a branch of its own is not installed by a later run"),
        failure: INSTALLED,
      },
      "staged-blobs-are-not-the-users": {
        edits: [[HISTORY, "this.#brought.blob.has(blob.id)", 'blob.id === ""']],
        test: test("tracked", "what a run staged is not the user's for having gone into the user's commit"),
        failure: INSTALLED,
      },
      "hidden-commits-are-barriers": {
        edits: [[`${DIRECTORY}/history/brought.ts`, "!proven.has(id)", "proven.has(`-${id}`)"]],
        test: test("tracked", "a commit that one run hides and the next supplies is not the user's"),
        failure: INSTALLED,
      },
      "objects-are-checked": {
        edits: [
          [
            `${DIRECTORY}/history/repository.ts`,
            "set(objectId(type, body, id.length),",
            "set(id || objectId(type, body, 40),",
          ],
        ],
        test: test("tracked", "a forged object does not put content into the user's history"),
        failure: INSTALLED,
      },
      "killed-runs-leave-markers": {
        edits: [[`${DIRECTORY}/history/markers.ts`, "if (view) return view;"]],
        test: test("tracked", "the commits of a run whose supervisor was killed are not the user's"),
        failure: INSTALLED,
      },
      "uncommitted-files-are-not-removed": {
        edits: [[`${DIRECTORY}/tracked-writes.ts`, "!wanted && needsCopy &&", "!wanted && needsCopy && !real &&"]],
        test: test(
          "tracked",
          "a protected file that the user never committed is not removed by a run that commits it first",
        ),
        failure: /mine/,
      },
      "held-conflict-stops-commit": {
        edits: [
          [`${DIRECTORY}/tracked-writes.ts`, "if (checkout) checkStaged(", "if (checkout && !index) checkStaged("],
        ],
        test: test(
          "everyday",
          "commit -a makes no commit while a conflict is held, and works again once the merge is aborted",
        ),
        failure: /blind/,
      },
      "reserved-names-are-only-held": {
        edits: [[`${DIRECTORY}/tracked-writes.ts`, " || !this.run.baseline.holes.around(path)) return", ") return"]],
        test: test(
          "everyday",
          "a branch's new dotenv file is held, so commit -a does not remove it, and is dropped with the branch",
        ),
        failure: /A=1|exitCode|env\.test/,
      },
      "supervisors-file-is-closed": {
        edits: [["native/broker/judge.c", "served && is_supervisors_name", "!served && is_supervisors_name"]],
        test: test(
          "races",
          "the file in which the supervisor prepares a new version cannot be written, replaced or made by the run",
        ),
        failure: /next/,
      },
    },
  },
];
