import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { watchBranches } from "../../../src/core/net/git/branches.js";
import { FLUSH, packet } from "../../../src/core/net/git/packets.js";

const ID = "a".repeat(40);
const MAIN = packet(`${ID} refs/heads/main\n`);

/** Sends the answer a byte at a time, and gives the branches of each list that was found in it. */
async function listsIn(answer) {
  const lists = [];
  const bytes = [...answer].map((character) => Buffer.from(character));
  const passed = await text(Readable.from(bytes).pipe(watchBranches((branches) => lists.push([...branches.keys()]))));
  expect(passed).toBe(answer);
  return lists;
}

test("the branches are read from the lists of each protocol, without tags and symbolic refs", async () => {
  const head = packet(`${ID} HEAD\0multi_ack symref=HEAD:refs/heads/main\n`);
  const tag = packet(`${ID} refs/tags/v1 peeled:${ID}\n`);
  const alias = packet(`${ID} refs/heads/alias symref-target:refs/heads/agent/x\n`);
  const service = packet("# service=git-upload-pack\n") + FLUSH;
  for (const start of [service + head, service + packet("version 1\n") + head, alias]) {
    expect(await listsIn(start + MAIN + tag + FLUSH)).toEqual([["refs/heads/main"]]);
  }
});

test.each([
  ["after a pack's first line", packet("packfile\n") + MAIN + FLUSH],
  ["after an error", packet("ERR unknown\n") + MAIN + FLUSH],
  ["in a side band", packet(`\x02${ID} refs/heads/main\n`) + FLUSH],
  ["after the end of the list", packet(`${ID} HEAD\n`) + FLUSH + MAIN + FLUSH],
  ["in a list that breaks off", MAIN],
])("a line that looks like a branch does not count %s", async (_, answer) => {
  expect(await listsIn(answer), "the lists").toEqual([]);
});
