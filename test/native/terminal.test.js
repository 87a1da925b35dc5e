import { spawn, spawnSync } from "node:child_process";
import { expect, onTestFinished, test } from "vitest";
import { CLI, setUp, SLOW } from "../support/cage.js";
import { all, expectOutcomes, expectUncaged, firstLine } from "../support/probe.js";

const CAGE = `${process.execPath} ${CLI} run --scope off`;
const [CTRL_C, CTRL_Z] = ["type:\x03", "type:\x1a"];

const INTERACTIVE = `import os, signal, sys
signal.signal(signal.SIGINT, lambda *_: os.write(1, b"interrupted\\n"))
signal.signal(signal.SIGWINCH, lambda *_: os.write(1, b"rows %d\\n" % os.get_terminal_size().lines))
print("ready", open(os.ttyname(0)).isatty(), open("/dev/tty").isatty(), flush=True)
for line in sys.stdin:
    if line == "suspend\\n": os.kill(0, signal.SIGTSTP)
    print("got", line, flush=True)
sys.exit(5)`;

async function play(...steps) {
  const { project, env } = await setUp({}, { files: { "src/interactive.py": INTERACTIVE } });
  const driver = [`${import.meta.dirname}/../support/terminal.py`, SLOW ? "100" : "10", "expect:outer>", ...steps];
  const { status, stdout, stderr } = spawnSync("python3", ["-IS", ...driver], { cwd: project, env, encoding: "utf8" });
  expect(status, stdout + stderr).toBe(0);
}

test("an interactive program gets keys, Ctrl-C, Ctrl-Z and resizes", async () => {
  await play(
    ...[`type:${CAGE} -- python3 -IS src/interactive.py\n`, "expect:ready True True", "type:one\n", "expect:got one"],
    ...[CTRL_C, "expect:interrupted", "resize:33", "expect:rows 33"],
    // The shell waits for runcage alone. Until the program has stopped too, its read could take what is typed.
    ...[CTRL_Z, "expect:Stopped", "expect:outer>", "stopped:python3"],
    ...["type:fg\n", "expect:interactive.py", "type:two\n", "expect:got two"],
    // An editor in raw mode suspends itself.
    ...["type:suspend\n", "expect:Stopped", "expect:outer>", "type:fg\n", "expect:got suspend"],
    ...["type:\x04", "expect:outer>", "type:echo status $?\n", "expect:status 5"],
  );
});

test("Ctrl-C ends a program that does not handle it, and a SIGINT from elsewhere ends one that does", async () => {
  await play(
    ...[
      `type:${CAGE} -- sh -c 'echo $((6*7)); exec sleep 60'\n`,
      "expect:42\r",
      CTRL_C,
      "expect:outer>",
      "type:echo status $?\n",
      "expect:status 130",
    ],
    ...[
      `type:${CAGE} -- python3 -IS src/interactive.py\n`,
      "expect:ready",
      "kill:2",
      "expect:outer>",
      "type:echo status $?\n",
      "expect:status 130",
    ],
  );
});

test("a shell inside has job control", async () => {
  await play(
    ...[
      `type:${CAGE} --env 'PS1=inner$((1+1))' -- bash --norc --noediting\n`,
      "expect:inner2",
      "type:sh -c 'echo $((6*7)); exec sleep 60'\n",
      "expect:42\r",
    ],
    ...[
      CTRL_Z,
      "expect:Stopped",
      "expect:inner2",
      "type:kill -9 %1; disown; exit 4\n",
      "expect:outer>",
      "type:echo status $?\n",
      "expect:status 4",
    ],
  );
});

test("a run that is killed leaves the terminal's modes as it found them", async () => {
  await play(
    `type:${CAGE} -- sh -c 'stty -echo; kill -9 $$'; echo echoes $(stty -a | grep -c ' echo ')\n`,
    "expect:echoes 1",
  );
});

test("the run makes pseudo-terminals of its own, and cannot open the user's others", async () => {
  const { cage, sh, project } = await setUp();
  const other = spawn("python3", ["-uISc", "import os, sys; print(os.ttyname(os.openpty()[1])); sys.stdin.read()"]);
  onTestFinished(() => other.kill());
  const path = await firstLine(other.stdout);
  const opens = [`os.open("${path}", os.O_RDONLY | os.O_NOCTTY)`, `os.open("${path}", os.O_WRONLY | os.O_NOCTTY)`];
  expectUncaged(project, all("ok", opens));
  await expectOutcomes(cage, {
    'master, slave = os.openpty(); os.write(os.open(os.ttyname(slave), os.O_RDWR), b"x"); assert os.read(master, 1) == b"x"':
      "ok",
    "for _ in range(300): [os.close(fd) for fd in os.openpty()]": "ok",
    ...all("EACCES", opens),
    [`os.chmod("${path}", 0o666)`]: "EPERM",
    'open("/dev/tty")': "ENXIO",
  });
  expect((await sh("script -qec tty /dev/null")).stdout).toMatch(/^\/dev\/pts\/\d+/);
});
