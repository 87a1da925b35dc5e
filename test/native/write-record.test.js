// The broker's record of which paths a run changed.
import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, lstatSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { relative } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Session } from "../../src/core/helper/session.js";
import { readWriteRecord } from "../../src/core/helper/write-record.js";
import { FEATURES } from "../../src/features/list.js";
import { NO_PRELOAD, setUp } from "../support/cage.js";
import { all, expectOutcomes, firstLine } from "../support/probe.js";

// In src/ the kernel does the work. The top of the project holds a secret, so there the broker does.
const PLACES = ["src", "."];

test.each(PLACES)("every way to make or change a file is recorded, in %s", async (place) => {
  const old = ["append", "rw", "trunc", "cut", "mode", "fmode", "times", "ftimes", "target", "dir/in"];
  const { cage, project, kinds } = await recording({}, inPlace(place, old));
  symlinkSync("target", `${project}/${place}/link`);
  symlinkSync("dir", `${project}/${place}/way`);
  symlinkSync("born", `${project}/${place}/dangling`);
  const attempts = [
    `os.chdir("${place}")`,
    'open("new", "w").close(); open("exclusive", "x").close(); os.open("lock", os.O_RDONLY | os.O_CREAT)',
    'open("append", "a").write("x"); open("rw", "r+").write("x"); os.open("trunc", os.O_RDONLY | os.O_TRUNC)',
    'libc.fopen(b"stream", b"w"); call("openat", -100, b"raw", os.O_WRONLY | os.O_CREAT, 0o600)',
    'os.truncate("cut", 1); os.chmod("mode", 0o700); os.utime("times", (1, 1))',
    'os.fchmod(os.open("fmode", os.O_RDONLY), 0o700); os.utime(os.open("ftimes", os.O_RDONLY))',
    'os.mkdir("made"); os.symlink("x", "symlink"); os.mkfifo("fifo"); os.mknod("node")',
    'socket.socket(socket.AF_UNIX).bind("socket")',
    'open("link", "a").close(); open("way/in", "a").close(); open("dangling", "w").close()',
    'call("linkat", -100, b"/proc/self/fd/%d" % os.open(".", os.O_TMPFILE | os.O_WRONLY), -100, b"named", 0x400)',
  ];
  // Its flags lie in memory, where the filter cannot see them, so programs have to fall back to openat.
  const openat2 = 'call("openat2", -100, b"two", struct.pack("QQQ", os.O_WRONLY | os.O_CREAT, 0o600, 0), 24)';
  await expectOutcomes(cage, { ...all("ok", attempts), [openat2]: "ENOSYS" });
  const made = ["new", "exclusive", "lock", "stream", "raw", "made", "symlink", "fifo", "node", "socket", "born"];
  expect(kinds(place)).toEqual({
    ...all("write", [...made, "append", "rw", "trunc", "cut", "target", "dir/in"]),
    ...all("metadata", ["mode", "fmode", "times", "ftimes"]),
    named: "place",
  });
});

test.each(PLACES)("removals, moves and links are recorded, with all beneath a directory, in %s", async (place) => {
  const old = ["gone", "empty/", "from", "onto", "linked", "tree/a", "tree/deep/b", "left/l", "right/r"];
  const { cage, kinds } = await recording({}, inPlace(place, old));
  const attempts = [
    `os.chdir("${place}")`,
    'os.unlink("gone"); os.rmdir("empty"); os.rename("from", "onto"); os.link("linked", "twin")',
    'os.rename("tree", "moved"); call("renameat2", -100, b"left", -100, b"right", 2)',
    'home = os.environ["HOME"]; os.makedirs(home + "/in/side"); os.rename(home + "/in", "came")',
  ];
  await expectOutcomes(cage, { ...all("ok", attempts), 'os.unlink("missing")': "ENOENT" });
  expect(kinds(place)).toEqual({
    ...all("remove", ["gone", "empty", "from", "tree", "tree/a", "tree/deep", "tree/deep/b", "left/l", "right/r"]),
    ...all("place", ["onto", "twin", "moved", "moved/a", "moved/deep", "moved/deep/b", "left/r", "right/l"]),
    ...all("place", ["came", "came/side"]),
    ...all("remove place", ["left", "right"]),
    missing: "remove",
  });
});

test.each(PLACES)("a call that fails or changes nothing claims no file, in %s", async (place) => {
  const old = ["file", "locked", "full/in", "other/in", "closed/in"];
  const { cage, project, kinds } = await recording({}, inPlace(place, old));
  chmodSync(`${project}/${place}/locked`, 0o444);
  chmodSync(`${project}/${place}/closed`, 0o555);
  const expected = {
    [`os.chdir("${place}")`]: "ok",
    'open("file").read(); os.open("file", os.O_RDONLY | os.O_CREAT); os.open(".", os.O_TMPFILE | os.O_RDWR)': "ok",
    'now = os.stat("file"); os.chmod("file", now.st_mode); os.chown("file", now.st_uid, now.st_gid)': "ok",
    'os.truncate("file", now.st_size); os.rename("file", "file")': "ok",
    ...all("EEXIST", ['open("file", "x")', 'os.mkdir("full")', 'os.symlink("x", "file")', 'os.link("locked", "file")']),
    ...all("EACCES", ['open("locked", "a")', 'os.truncate("locked", 0)', 'open("closed/new", "w")']),
    ...all("EACCES", ['os.unlink("closed/in")', 'os.rename("file", "closed/new")', `open("${project}/.env", "a")`]),
    ...all("ENOTEMPTY", ['os.rmdir("full")', 'os.rename("full", "other")']),
    ...all("EISDIR", ['os.unlink("full")', 'os.rename("file", "full")']),
    'os.rmdir("file")': "ENOTDIR",
    'os.rename("full", "full/beneath")': "EINVAL",
    'open("absent", "r+")': "ENOENT",
    'open("control", "w")': "ok",
  };
  await expectOutcomes(cage, expected);
  expect(kinds(place)).toEqual({ control: "write" });
});

test("files that are made by absolute paths are recorded under their canonical ones", async () => {
  const { sh, kinds } = await recording({}, { "src/a/": "" });
  const make = (path) => `: >$PWD/src/${path}1; : >$PWD/src/${path}2`;
  const steps = [make("a/plain"), make("a/../a/dotted"), "mv src/a src/b; ln -s b src/a", make("a/linked")];
  expect((await sh(`set -e; ${steps.join("; ")}`)).exitCode).toBe(0);
  const early = ["plain1", "plain2", "dotted1", "dotted2"];
  expect(kinds("src")).toEqual({
    ...all(
      "write remove",
      early.map((name) => `a/${name}`),
    ),
    ...all("place", ["b", ...early.map((name) => `b/${name}`)]),
    ...all("write", ["b/linked1", "b/linked2"]),
    a: "remove write",
  });
});

test("each touch has the stamp of what was there just before it, and repeats are left out", async () => {
  const name = "src/odd \n\udcff name";
  const { sh, project, read } = await recording({}, { "src/a": "one", "src/b": "three" });
  const [a, b] = ["a", "b"].map((file) => stampOf(`${project}/src/${file}`));
  const script = `for i in 1 2; do echo more >>src/a; chmod 60$i src/a; done; mv src/b src/a; : >>src/a; : >$'src/odd \\n\\xff name'`;
  await sh(script);
  const { whole, paths } = read();
  expect(whole).toBe(true);
  expect(paths.get(`${project}/src/a`)).toEqual([
    { kind: "write", found: a },
    { kind: "metadata", found: expect.objectContaining({ size: 8, mode: a.mode }) },
    { kind: "place", found: expect.objectContaining({ size: 13, inode: a.inode }), placed: b },
    { kind: "write", found: b },
  ]);
  expect(paths.get(`${project}/${name}`)).toEqual([{ kind: "write", found: null }]);
});

test("a static program's writes are recorded, and those outside the roots are not", async () => {
  const { sh, project, kinds } = await recording(NO_PRELOAD);
  const source = '#include <stdio.h>\nint main(void) { fputs("x", fopen("src/main.c", "a")); }';
  execFileSync("cc", ["-static", "-xc", "-", "-o", "src/edit"], { cwd: project, input: source });
  expect((await sh("src/edit && echo x >~/file && echo x >$(mktemp)")).exitCode).toBe(0);
  expect(kinds()).toEqual({ "src/main.c": "write" });
});

test("a vetted change is recorded with the stamp from before it", async () => {
  const { sh, project, read } = await recording();
  const before = stampOf(`${project}/.git/config`);
  expect((await sh("git config user.name Other")).exitCode).toBe(0);
  expect(read().paths.get(`${project}/.git/config`)).toEqual([{ kind: "write", found: before }]);
});

test("a change to a protected file that the supervisor does not make is not recorded", async () => {
  const { sh, project, kinds } = await recording({}, { ".envrc": "mine" });
  await sh("git config core.fsmonitor planted; rm -f .envrc; : >src/control");
  expect(readFileSync(`${project}/.git/config`, "utf8")).not.toContain("planted");
  const { ".git/config": config, ".envrc": envrc, "src/control": control } = kinds();
  expect([config, envrc, control]).toEqual([undefined, undefined, "write"]);
});

test.each([
  ["its bound", {}, { maxBytes: 2000 }],
  ["what the disk takes", { limits: { fileSize: 2000 } }, {}],
])("a record that outgrows %s says that it is not whole, and the run goes on", async (_, config, more) => {
  const { sh, project, file, read } = await recording(config, {}, more);
  expect((await sh("for i in {1..200}; do : >src/f$i; done")).exitCode).toBe(0);
  expect(existsSync(`${project}/src/f200`)).toBe(true);
  expect(read().whole).toBe(false);
  expect(read().paths.has(`${project}/src/f1`)).toBe(true);
  expect(lstatSync(file).size).toBeLessThanOrEqual(2000);
});

test("a record that is missing, cut short or damaged is not whole", async () => {
  const { sh, file, read } = await recording();
  expect(read()).toEqual({ whole: false, paths: new Map() });
  await sh(": >src/a; : >src/b");
  const bytes = readFileSync(file);
  const wholeWith = (content) => {
    writeFileSync(file, content);
    return read().whole;
  };
  const zeroed = Buffer.from(bytes).fill(0, 0, 8);
  expect([bytes, bytes.subarray(0, -1), bytes.subarray(0, -4), zeroed].map(wholeWith)).toEqual([
    true,
    false,
    false,
    false,
  ]);
});

test.each(["supervisor", "keeper", "broker"])("the record is whole although the %s died", async (victim) => {
  const prepare = vi.spyOn(Session.prototype, "prepare");
  onTestFinished(() => prepare.mockRestore());
  const { cage, read, kinds } = await recording();
  const live = await cage.spawn(["sh", "-c", ": >src/a; echo $PPID; exec sleep 100"]);
  const broker = Number(await firstLine(live.stdout));
  const keeper = prepare.mock.contexts[0].child;
  expect(read().whole).toBe(false);
  // All that the helper sees of its supervisor's death is the end of their channels.
  if (victim === "supervisor") for (const channel of keeper.stdio.slice(3)) channel.destroy();
  else process.kill(victim === "keeper" ? keeper.pid : broker, "SIGKILL");
  await live.result.catch(() => {});
  await expect.poll(() => read().whole).toBe(true);
  expect(kinds()).toEqual({ "src/a": "write" });
});

test("a record that may skip stores has every file outside them", async () => {
  const old = ["old", "gone", "node_modules/a/old", ".git/objects/aa/old"];
  const { cage, kinds } = await recording({}, inPlace("src", old), { skipsStores: true });
  const attempts = [
    'os.chdir("src")',
    'open("made", "w").close(); open("old", "a").close(); os.unlink("gone")',
    'open("node_modules/a/new", "w").close(); open("node_modules/a/old", "a").close()',
    'os.link(".git/objects/aa/old", ".git/objects/aa/new"); os.unlink(".git/objects/aa/old")',
    'open("node_modules/../back", "w").close(); open("my_node_modules", "w").close()',
    'os.rename("node_modules/a/new", "moved")',
  ];
  await expectOutcomes(cage, all("ok", attempts));
  expect(kinds("src")).toEqual({
    ...all("write", ["made", "old", "back", "my_node_modules"]),
    ...all("remove", ["gone", "node_modules/a/new"]),
    moved: "place",
  });
});

/** A cage whose one run keeps a record. `kinds` gives each path's kinds of touch, in order. */
async function recording(config = {}, files = {}, more = {}) {
  const made = await setUp(config, { files });
  const file = `${made.root}/record`;
  const prepare = async () => ({ writeRecord: { file, roots: [made.project], ...more } });
  FEATURES.push({ hooksFor: () => ({ prepare }) });
  onTestFinished(() => FEATURES.pop());
  const read = () => readWriteRecord(file);
  const kinds = (place = ".") => {
    const { whole, paths } = read();
    expect(whole).toBe(true);
    const kindsOf = (touches) => touches.map(({ kind }) => kind).join(" ");
    const entries = [...paths].map(([path, touches]) => [relative(`${made.project}/${place}`, path), kindsOf(touches)]);
    return Object.fromEntries(entries);
  };
  return { ...made, file, read, kinds };
}

function inPlace(place, names) {
  return Object.fromEntries(names.map((name) => [`${place}/${name}`, "old\n"]));
}

function stampOf(path) {
  const { ino, birthtimeNs, size, mtimeNs, mode, nlink } = lstatSync(path, { bigint: true });
  return {
    inode: String(ino),
    bornMs: Number(birthtimeNs / 1000n) / 1000,
    size: Number(size),
    modifiedNs: String(mtimeNs),
    mode: Number(mode),
    links: Number(nlink),
  };
}
