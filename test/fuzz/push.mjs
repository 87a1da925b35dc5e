// Damages real pushes at random, and gives them to the proxy's parser in random pieces. Whatever the proxy would send
// on must be unchanged, and git itself, reading the same bytes, must find no ref in it but the allowed ones.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { objectionsTo } from "../../src/core/net/git/objections.js";
import { packet, PacketReader } from "../../src/core/net/git/packets.js";
import { readPush } from "../../src/core/net/git/push.js";

const command = (ref, digits = 40) => `${"0".repeat(digits)} ${"a".repeat(digits)} ${ref}`;
const [FINE, MAIN] = [command("refs/heads/agent/x"), command("refs/heads/main")];
const DELETION = `${"a".repeat(40)} ${"0".repeat(40)} refs/heads/agent/gone`;
const SIGNATURE = ["-----BEGIN PGP SIGNATURE-----\n", "\n", "bWFkZS11cA==\n", "-----END PGP SIGNATURE-----\n"];
/** Lists of packets, where null is a flush. */
const SEEDS = [
  [`${FINE}\0 report-status`, command("refs/heads/agent/y"), null],
  [`shallow ${"b".repeat(40)}\n`, `${FINE}\0 report-status push-options`, null, "ci.skip", null],
  [`${command("refs/heads/agent/x", 64)}\0 report-status object-format=sha256`, null],
  ["push-cert\0 report-status", "certificate version 0.1\n", "\n", `${FINE}\n`, ...SIGNATURE, "push-cert-end\n", null],
];
const PARTS = [MAIN, `${MAIN}\n`, `\n${MAIN}\n`, DELETION, "\0", "\r", "/../", "0000", "0001", ...SEEDS.flat()];

const { seed, runs = Infinity, seconds = Infinity } = JSON.parse(process.argv[2]);
let draws = 0;
const pick = (list) => list[randomInt(list.length)];
const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };
execFileSync("git", ["init", "-q", "--bare", "forge.git"], { env });
const deadline = Date.now() + seconds * 1000;
const counts = { tried: 0, passed: 0, readByGit: 0 };
for (; counts.tried < runs && Date.now() < deadline; counts.tried++) {
  const input = Buffer.from(damagedPush(), "latin1");
  await check(input).catch((error) => {
    writeFileSync("crash-push", input);
    throw new Error(`Failed on ${JSON.stringify(input.toString("latin1"))}`, { cause: error });
  });
}
assert(counts.readByGit > 0, "git understood none of the pushes that passed.");
console.log(counts);

async function check(input) {
  const packets = new PacketReader(inPieces(input), 4096);
  const push = await readPush(packets);
  assert.deepEqual(push, await readPush(new PacketReader(inPieces(input), 4096)));
  if (push.updates.length === 0 || objectionsTo(push, ["refs/heads/agent/*"]).length > 0) return;
  counts.passed++;
  assert.deepEqual(await buffer(packets.whole()), input);
  // There is no pack, so git refuses each ref that it found, by name.
  const { stdout } = spawnSync("git", ["receive-pack", "--stateless-rpc", "forge.git"], { input, env });
  for (const [, ref] of stdout.toString("latin1").matchAll(/[0-9a-f]{4}(?:ng|ok) ([^ \n]+)/g)) {
    counts.readByGit++;
    assert(ref.startsWith("refs/heads/agent/") && push.updates.some((update) => update.ref === ref), `git read ${ref}`);
  }
}

function damagedPush() {
  const lines = [...pick(SEEDS)];
  for (let left = 1 + randomInt(4); left > 0; left--) {
    const at = randomInt(lines.length + 1);
    lines.splice(at, randomInt(2), ...pick([[], [pick(PARTS)], [damaged(lines[at] ?? "")]]));
  }
  const framed = lines.map((line) => (line === null ? "0000" : packet(line))).join("");
  return randomInt(4) === 0 ? damaged(framed) : framed;
}

function damaged(text) {
  const at = pick([0, text.length, randomInt(text.length + 1)]);
  const inserted = pick([pick(PARTS) ?? "", String.fromCharCode(randomInt(256))]);
  return text.slice(0, at) + inserted + text.slice(at + randomInt(3));
}

async function* inPieces(input) {
  let at = 0;
  while (at < input.length) {
    const length = 1 + randomInt(199);
    yield input.subarray(at, at + length);
    at += length;
  }
}

/** The seed's next number below `limit`. */
function randomInt(limit) {
  draws++;
  return createHash("sha256").update(`${seed} ${draws}`).digest().readUInt32BE() % limit;
}
