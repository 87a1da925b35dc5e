import { execFileSync } from "node:child_process";
import { chmodSync, linkSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { HostileTree } from "../../../src/core/fs/hostile-tree.js";
import { readRegular } from "../../../src/core/fs/read.js";
import { replaceFile, replaceFileAsync } from "../../../src/core/fs/replace.js";
import { scratch, writeFiles } from "../../support/home.js";

/** A tree with every way out that a run could leave, and what they lead to. */
function setUpTree() {
  const root = scratch();
  const outside = scratch();
  writeFiles(outside, { file: "outside" });
  writeFiles(root, { plain: "inside", "directory/": "" });
  symlinkSync(`${outside}/file`, `${root}/link`);
  symlinkSync(outside, `${root}/way`);
  linkSync(`${outside}/file`, `${root}/twin`);
  execFileSync("mkfifo", [`${root}/fifo`]);
  const isOutsideUntouched = () =>
    readdirSync(outside).join() === "file" && readFileSync(`${outside}/file`, "utf8") === "outside";
  return { root, isOutsideUntouched };
}

test.each([
  ["plain", "inside", "inside", "inside"],
  ["link", "outside", "link", "link"],
  ["way/file", "outside", "outside", "unreadable"],
  ["fifo", "not-regular", "not-regular", "not-regular"],
  ["directory", "not-regular", "not-regular", "not-regular"],
  ["none", "missing", "missing", "missing"],
])("reading %s follows only the links that it is asked to, and never blocks", (name, ...expected) => {
  const path = `${setUpTree().root}/${name}`;
  const reads = ["follow", "refuse-last", "refuse"].map((links) => readRegular({ path, links }, { maxBytes: 100 }));
  expect(reads.map(({ bytes, problem }) => problem ?? bytes.toString())).toEqual(expected);
});

test("a file past the bound is refused, or cut if that is asked for", () => {
  const source = { path: `${setUpTree().root}/plain`, links: "refuse" };
  expect(readRegular(source, { maxBytes: 6 }).bytes.toString()).toBe("inside");
  expect(readRegular(source, { maxBytes: 5 }).problem).toBe("too-large");
  expect(readRegular(source, { maxBytes: 2, truncate: true }).bytes.toString()).toBe("in");
});

test("a replacement that fails leaves the old file and no draft", async () => {
  const directory = scratch();
  writeFiles(directory, { file: "old" });
  const fail = () => {
    throw new Error("failed");
  };
  async function failHalfWay(draft) {
    writeFileSync(draft, "half");
    fail();
  }
  expect(() => replaceFile(directory, "file", "new", { beforeRename: fail })).toThrow("failed");
  expect(() => replaceFile(directory, "file", "new", { adjust: fail })).toThrow("failed");
  await expect(replaceFileAsync(directory, "file", failHalfWay)).rejects.toThrow("failed");
  expect(readdirSync(directory)).toEqual(["file"]);
  expect(readFileSync(`${directory}/file`, "utf8")).toBe("old");
  replaceFile(directory, "file", "new", { durable: true });
  expect(readFileSync(`${directory}/file`, "utf8")).toBe("new");
});

test("a draft's name that is taken is neither written through nor removed", () => {
  const { root, isOutsideUntouched } = setUpTree();
  expect(() => replaceFile(root, "plain", "new", { draftName: "link" })).toThrow("EEXIST");
  expect(readdirSync(root)).toContain("link");
  expect(isOutsideUntouched()).toBe(true);
});

test("nothing outside a hostile tree is read or written through it", () => {
  const { root, isOutsideUntouched } = setUpTree();
  const tree = new HostileTree(root);
  const problems = ["plain", "link", "twin", "way/file"].map((path) => tree.read(path, 100).problem);
  expect(problems).toEqual([undefined, "link", "hard-linked", "missing"]);
  for (const path of ["way/file", "../file"]) expect(() => tree.write(path, "new")).toThrow();
  tree.remove("way/file");
  for (const path of ["link", "twin", "new/deep/file"]) {
    tree.write(path, "new");
    expect(tree.read(path, 100).bytes.toString()).toBe("new");
  }
  expect(isOutsideUntouched()).toBe(true);
});

test("a hostile tree can move what is in the way, and take back the rights that a run removed", () => {
  const { root, isOutsideUntouched } = setUpTree();
  chmodSync(`${root}/directory`, 0);
  const tree = new HostileTree(root, { restoresRights: true, clearWay: (path) => tree.move(path, "directory/moved") });
  tree.write("way/file", "new");
  expect([tree.list("way"), tree.list("directory")]).toEqual([["file"], ["moved"]]);
  expect(isOutsideUntouched()).toBe(true);
});
