import { readFileSync, statSync } from "node:fs";
import { expect, test } from "vitest";
import { setUp } from "../support/cage.js";
import { all, expectOutcomes, expectUncaged } from "../support/probe.js";

const byPath = (path) => [
  `os.chmod("${path}", 0o600)`,
  `os.chown("${path}", os.getuid(), os.getgid())`,
  `os.utime("${path}", (1, 1))`,
  `os.utime("${path}")`,
  `os.setxattr("${path}", "user.note", b"x")`,
  `os.removexattr("${path}", "user.note")`,
  `os.chmod(f"/proc/self/fd/{os.open('${path}', os.O_PATH)}", 0o600)`,
  `call("fchownat", os.open("${path}", os.O_PATH), b"", -1, -1, 0x1000)`,
  `call("fchmodat2", -100, b"${path}", 0o600, 0x100)`,
];
const byDescriptor = (path) =>
  [
    "os.fchmod(FD, 0o600)",
    "os.fchown(FD, -1, -1)",
    "os.utime(FD, (1, 1))",
    'os.setxattr(FD, "user.note", b"x")',
    "fcntl.ioctl(FD, 0x40086602, fcntl.ioctl(FD, 0x80086601, bytes(8)))",
  ].map((code) => code.replaceAll("FD", `os.open("${path}", os.O_RDONLY)`));
const fingerprint = (path) => (({ ctimeNs, size }) => ({ ctimeNs, size }))(statSync(path, { bigint: true }));

test("modes, owners, times and attributes change on what is writable and nowhere else", async () => {
  const { cage, home, project } = await setUp();
  const closed = [
    `${home}/notes/todo.txt`,
    `${home}/notes`,
    `${home}/.ssh/id_ed25519`,
    `${project}/.env`,
    `${project}/.git/config`,
    `${project}/.git/hooks`,
  ];
  const before = closed.map(fingerprint);
  const { denials } = await expectOutcomes(cage, {
    'open("new", "w").close(); os.symlink("../.env", "src/link")': "ok",
    ...all(
      "ok",
      ["README", "src/main.c", "new"].flatMap((path) => [...byPath(path), ...byDescriptor(path)]),
    ),
    ...all("ok", [
      'os.chmod(".", 0o750)',
      'os.utime("services")',
      'os.utime("src/link", (1, 1), follow_symlinks=False)',
      'os.utime("/dev/null")',
    ]),
    ...all("EPERM", [...closed.flatMap(byPath), 'os.chmod("src/link", 0o666)']),
    ...all("EPERM", [...byDescriptor(".git/config"), ...byDescriptor(".git/hooks")]),
    ...all("ENOSYS", ['call("setxattrat", -1)', 'call("removexattrat", -1)', 'call("file_setattr", -1)']),
  });
  expect(closed.map(fingerprint)).toEqual(before);
  expect(statSync(`${project}/new`)).toMatchObject({ mode: 0o100600, mtimeMs: 1000 });
  expect(denials).toContainEqual(
    expect.objectContaining({ operation: "metadata", target: `${project}/.env`, rule: "secret-name" }),
  );
});

test("only a writable file can be truncated", async () => {
  const { cage, home, project } = await setUp({ read: ["~/notes"] });
  const truncations = (path) => [`os.truncate("${path}", 0)`, `os.open("${path}", os.O_RDONLY | os.O_TRUNC)`];
  const closed = [`${home}/notes/todo.txt`, `${project}/.git/config`, `${project}/.env`];
  const before = closed.map(fingerprint);
  await expectOutcomes(cage, {
    ...all("EACCES", [...closed.flatMap(truncations), `os.open("${closed[0]}", 3 | os.O_TRUNC)`]),
    ...all("ok", ["README", "src/main.c"].flatMap(truncations)),
    'os.open("src/fresh", os.O_RDONLY | os.O_CREAT | os.O_TRUNC)': "ok",
  });
  expect(closed.map(fingerprint)).toEqual(before);
  expect(readFileSync(`${project}/README`, "utf8")).toBe("");
});

test("a metadata call that fails gives the kernel's own error", async () => {
  const { cage, project } = await setUp();
  const failures = {
    'os.chmod("nothing", 0o600)': "ENOENT",
    'os.chmod("", 0o600)': "ENOENT",
    'os.chmod("README/", 0o600)': "ENOTDIR",
    'os.chmod("x" * 300, 0o600)': "ENAMETOOLONG",
    "os.fchmod(99, 0o600)": "EBADF",
    'os.fchmod(os.open("README", os.O_PATH), 0o600)': "EBADF",
    'call("fchmodat", -100, 1, 0o600)': "EFAULT",
    'call("fchownat", -100, b"README", -1, -1, 1 << 30)': "EINVAL",
    'os.chown("README", 0, 0)': "EPERM",
    'os.truncate("src", 0)': "EISDIR",
    'os.removexattr("README", "user.none")': "ENODATA",
    'fd = os.open("gone", os.O_CREAT | os.O_RDWR); os.unlink("gone"); os.fchmod(fd, 0o600)': "ok",
    'os.mkdir("shut", 0); os.chmod("shut", 0o700); os.rmdir("shut")': "ok",
  };
  expectUncaged(project, failures);
  await expectOutcomes(cage, failures);
});
