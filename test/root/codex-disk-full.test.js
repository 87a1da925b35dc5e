import { execa } from "execa";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLI } from "../support/cage.js";
import { answer, FAKE_CODEX } from "../support/codex.js";
import { makeHome, writeFiles } from "../support/home.js";

/** Runs `runcage codex` with its runs on a disk of 1 MiB, mounted where no other process sees it. */
async function onSmallDisk(prompt, { attachmentBytes = 1 } = {}) {
  const { root, project, env } = makeHome();
  const [disk, config, attachment] = ["disk", "cage.json", "attachment"].map((name) => join(root, name));
  const codex = { binary: join(root, "fake/codex"), baseUrl: "http://127.0.0.1:9/v1" };
  const settings = { profile: "tools", scope: "off", workspaceRoot: join(disk, "runs"), codex };
  writeFiles(root, { "disk/": "", "fake/codex": FAKE_CODEX, "cage.json": JSON.stringify(settings) });
  writeFileSync(attachment, Buffer.alloc(attachmentBytes));
  const script = 'mount -t tmpfs -o size=1m,mode=700 none "$0" && exec "$@"';
  const command = [process.execPath, CLI, "codex", "--config", config, "--file", attachment];
  const options = { cwd: project, env, extendEnv: false, input: prompt, reject: false };
  return execa("unshare", ["--mount", "sh", "-c", script, disk, ...command], options);
}

test("a disk that fills before or during a Codex run gives DISK_FULL", async () => {
  expect((await onSmallDisk(answer("fits"))).stdout).toBe("fits");
  const full = { exitCode: 1, stderr: expect.stringMatching(/DISK_FULL.*Free some space/) };
  expect(await onSmallDisk(answer("hi"), { attachmentBytes: 2 ** 21 })).toMatchObject(full);
  expect(await onSmallDisk(`cat /dev/zero >filler; ${answer("hi")}`)).toMatchObject(full);
});
