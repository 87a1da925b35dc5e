import { expect, test } from "vitest";
import { isWithin } from "../../../src/core/base/names.js";
import { carve, directoriesToList } from "../../../src/core/enforce/carve.js";
import { seededRandom } from "../../support/random.js";

const SEEDS = Array.from({ length: 400 }, (_, at) => at + 1);
// Some begin with others, which a careless comparison of paths would confuse.
const NAMES = ["a", "ab", "a.b", "a b", "b", ".env", "x\ny", "\udcff"];

/** What grants and holes mean, said directly. A hole above one of the run's own directories does not reach into it. */
function allowedBy(grants, holes, path) {
  const covering = grants.filter(
    (grant) => isWithin(path, grant.path) && !(grant.except && isWithin(path, grant.except)),
  );
  const own = covering.find((grant) => grant.own);
  const around = holes.filter((hole) => isWithin(path, hole.path) && (!own || isWithin(hole.path, own.path)));
  const has = (...kinds) => covering.some(({ access }) => kinds.includes(access));
  const read = has("read", "write", "device") && !around.some(({ kind }) => kind === "secret");
  return { read, write: has("write", "device") && around.length === 0 };
}

/** A random tree, with grants and holes that may nest and overlap. Some holes do not exist. */
function randomCase(seed) {
  const { below } = seededRandom(seed);
  const nodes = [{ path: "/", directory: true, entries: [] }];
  for (let count = 5 + below(80); count > 0; count--) {
    const directories = nodes.filter(({ directory }) => directory);
    const [parent, name] = [directories[below(directories.length)], NAMES[below(NAMES.length)]];
    if (parent.entries.some((entry) => entry.name === name)) continue;
    const path = `${parent.path.replace(/\/$/, "")}/${name}`;
    nodes.push({ name, path, directory: below(2) === 0, entries: [] });
    parent.entries.push(nodes.at(-1));
  }
  for (const [at, node] of nodes.entries()) node.identity = `1:${at}`;
  const some = (most, make) => Array.from({ length: 1 + below(most) }, make);
  const grants = some(4, () => ({
    path: nodes[below(1 + below(nodes.length))].path,
    access: below(2) ? "read" : "write",
  }));
  const holes = some(6, () => {
    const { path, directory } = nodes[1 + below(nodes.length - 1)];
    return { path: directory && below(3) === 0 ? `${path}/un/born` : path, kind: below(2) ? "secret" : "protected" };
  });
  const byPath = new Map(nodes.map((node) => [node.path, node]));
  const listings = new Map(directoriesToList(grants, holes).map((path) => [path, byPath.get(path)?.entries ?? []]));
  const rules = carve(grants, holes, { roots: byPath, listings });
  const allows = (path, ...kinds) => rules.some((rule) => kinds.includes(rule.access) && isWithin(path, rule.path));
  return { nodes, byPath, grants, holes, rules, allows };
}

/** `faultsIn` gives the paths that break the property in one case. */
function expectAlways(property, faultsIn) {
  for (const seed of SEEDS) expect(faultsIn(randomCase(seed)), `seed ${seed}: ${property}`).toEqual([]);
}

const overlap = (one, other) => isWithin(one.path, other.path) || isWithin(other.path, one.path);

test("no secret lies beneath or above a rule that reads", () => {
  expectAlways("a secret is readable", ({ holes, rules }) =>
    holes.filter(
      (hole) => hole.kind === "secret" && rules.some((rule) => rule.access !== "list" && overlap(hole, rule)),
    ),
  );
});

test("no hole lies beneath or above a rule that writes", () => {
  expectAlways("a hole is writable", ({ holes, rules }) =>
    holes.filter((hole) => rules.some((rule) => rule.access === "write" && overlap(hole, rule))),
  );
});

test("every file gets just what the grants and holes say, so nothing else is lost or gained", () => {
  expectAlways("a file's access differs", ({ nodes, grants, holes, allows }) =>
    nodes.filter(({ path, directory }) => {
      const { read, write } = allowedBy(grants, holes, path);
      return !directory && (allows(path, "read", "write") !== read || allows(path, "write") !== write);
    }),
  );
});

test("a granted directory stays listable, and wholly writable unless it holds a hole", () => {
  expectAlways("a directory lost access", ({ nodes, grants, holes, allows }) =>
    nodes.filter((node) => {
      const { read, write } = allowedBy(grants, holes, node.path);
      const whole = write && !holes.some((hole) => overlap(hole, node));
      return (read && !allows(node.path, "list", "read", "write")) || (whole && !allows(node.path, "write"));
    }),
  );
});

test("each rule lies in a grant and carries the inode that was surveyed", () => {
  expectAlways("a rule is astray", ({ rules, grants, byPath }) =>
    rules.filter(
      ({ path, identity }) =>
        byPath.get(path).identity !== identity || !grants.some((grant) => isWithin(path, grant.path)),
    ),
  );
});

test("many of the random cases need carving", () => {
  const carved = SEEDS.filter((seed) => randomCase(seed).rules.some(({ root }) => !root));
  expect(carved.length).toBeGreaterThan(SEEDS.length / 3);
});
