import { normalize } from "node:path";
import { expect, test } from "vitest";
import { crontabUses, unitUses } from "../../../../src/core/policy/readers/jobs.js";

/** Paths below the home, with `?` after one that counts only if it is a file, and `*` if an executable one. */
function summary({ uses, complete }) {
  expect(complete).toBe(true);
  const marks = { file: "?", executable: "*" };
  const paths = uses.map(({ path, only }) => normalize(path) + (marks[only] ?? ""));
  return paths.flatMap((path) => (/^\/(usr|bin)/.test(path) ? [] : path.replace("/h/", ""))).join(" ");
}

test.each([
  ["~/run >> ~/log 2>&1 < ~/data", "run"],
  ["tar czf /tmp/a.tgz ~/src/ && rsync -a src/ /tmp/b; cd src && git pull", ""],
  ["find /tmp -name '*.o' -exec ~/clean {} \\; -delete", "clean {}*"],
  ["nice -n 5 ionice -c 3 env -u A B=c flock -w 1 /tmp/lock timeout -k 1 5m bin/job", "bin/job"],
  ["flock -n /tmp/lock -c 'cd a && ./job'", "a/job"],
  ["/usr/bin/python3 -u job.py data.csv /tmp", "job.py"],
  ["python3 -W ignore job.py; sh backup src/", "ignore? job.py? backup? src/?"],
  ["python3 -c 'print(1)' a/b; awk -f sum.awk a/b", "sum.awk"],
  ["node -r ./hook.js --import=./more.js main.js out.json", "hook.js more.js main.js"],
  ["bash -lc '. ./env; ./job' && sh < a && cat b | sh", "env job a b"],
  ["(cd a && ./one); ./two; cd $(pwd) && ./unknown", "a/one two"],
  ["run-parts --report ~/daily", "daily"],
  ["make -C a all; make -Cb -f c.mk", "a a/GNUmakefile a/makefile a/Makefile b b/c.mk"],
  ["cd a && uv run job.py in.csv", "a a/job.py?"],
  ["PATH=~/a:$PATH job; env PATH=/h/b job", "a b"],
  ["my-wrapper ~/job", "job*"],
  ["~/job%~/input", "job"],
  ["~/100\\%/job $(date +\\%F) && ~/next", "+%F* 100%/job next"],
  ["sh%cd a%./job", "a/job"],
])("the job `%s` runs: %s", (command, paths) => {
  expect(summary(crontabUses(`*/5 1-3 * * mon ${command}`, "/h"))).toBe(paths);
});

test("a crontab's variables hold for the jobs below, a job's own do not, and no comment is continued", () => {
  const lines = [
    "\ufeff# a \\",
    ' A = "/h/a b" ',
    "PATH=/usr/bin:$HOME/bin",
    '@reboot "$A/one"; A=/no',
    '@daily "$A/two"',
  ];
  const text = [...lines, "HOME=/h/moved", "0\t0 * * * ./three"].join("\r\n");
  expect(summary(crontabUses(text, "/h"))).toBe("bin a b/one a b/two moved/three");
});

test.each([
  ["# a \\\nExecStart=%h/job", "job"],
  ["ExecStart=/bin/sh \\\n; comment\n  %h/job.sh \\\\\nExecStop=-%h/stop\r\n", "job.sh stop"],
  ['ExecStart=@/bin/sh name "%h/a b/100%%\\x2ejob" ; +%h/next', "a b/100%.job next"],
  ["ExecStart=/usr/bin/node main.js\nWorkingDirectory=-%h/my app", "my app/main.js"],
  ['Environment="A=%h/a" B=b.sh\nExecStart=/bin/sh ${A}/x\nExecStop=/bin/sh $B', "a/x b.sh"],
  ["ExecStart=/bin/sh -c 'cd %Y && ./job > log'\nEnvironmentFile=-%h/env", "env unit/job"],
  ["WorkingDirectory=%h/a\nExecStart=/bin/tar cf /tmp/a %h/src\nPathChanged=%h/b\nExecPaths=%h/c", ""],
])("the unit %j runs: %s", (text, paths) => {
  expect(summary(unitUses(`[Service]\n${text}`, "/h", { "%Y": "/h/unit" }))).toBe(paths);
});
