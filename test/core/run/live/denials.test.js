import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { setUp } from "../../../support/cage.js";
import { writeFiles } from "../../../support/home.js";

const SHOW = 'cat "$RUNCAGE_DENIALS"';

test("a refusal is in the file as soon as the refused call has returned, though the supervisor is busy", async () => {
  const { sh, home } = await setUp();
  writeFiles(home, { "notes/todo": "" });
  const script = `: >${home}/notes/first; : >${home}/notes/second; mapfile lines <"$RUNCAGE_DENIALS"; printf %s "\${lines[-1]}"`;
  const onDenial = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);
  const remedy = `It is outside what may be written. Allow it with --write ${home}/notes`;
  const { stdout } = await sh(script, { onDenial });
  expect(stdout, "the file's last line").toBe(`create ${home}/notes/second (not-writable): ${remedy}\n`);
});

test("the file starts empty, and the run cannot write it", async () => {
  const { sh } = await setUp();
  const { stdout } = await sh(
    `${SHOW} && echo empty; echo forged >>"$RUNCAGE_DENIALS"; rm -f "$RUNCAGE_DENIALS"; ${SHOW}`,
  );
  expect(stdout).toMatch(/^empty\nwrite .*\nremove .*\n$/);
});

test("a path that the run chose stays on one line, and out of the audit log", async () => {
  const { sh, home, settings } = await setUp();
  const { stdout } = await sh(`touch ${home}/$'CHOSEN\\n\\e[2J\\xff'; grep ^create "$RUNCAGE_DENIALS"`);
  expect(stdout).toContain("/CHOSEN\\x0a\\x1b[2J\\xff (not-writable)");
  expect(readFileSync(join(settings.stateDir, "audit.jsonl"), "utf8")).not.toContain("CHOSEN");
});

test("a flood of refusals does not silence the next, though the report has no room for it", async () => {
  const { sh, home, project } = await setUp({}, { files: { ".env": "A=1\n" } });
  const heard = [];
  const flood = `for n in $(seq 1200); do : >${home}/$n; done; for n in $(seq 40); do : >.git/hooks/$n; done`;
  const { stdout, denials } = await sh(`${flood}; cat .env .env; grep -c '/.env ' "$RUNCAGE_DENIALS"`, {
    onDenial: ({ target }) => heard.push(target),
  });
  expect(stdout, "lines about the secret").toBe("1\n");
  expect(denials).toHaveLength(100);
  expect(heard).toContain(`${project}/.env`);
  expect(heard.length, "denials told").toBeLessThan(1200);
});

test("the proxy's 403 has the remedy for that very host", async () => {
  const { sh } = await setUp({ network: { allow: ["listed.invalid"] } });
  const { stdout } = await sh(`curl -s http://unlisted.invalid; ${SHOW}`);
  expect(stdout.match(/--allow-host unlisted.invalid:80/g)).toHaveLength(2);
});

test("a listener that rejects harms no run, and the report says so", async () => {
  const { sh, home } = await setUp();
  const { warnings } = await sh(`touch ${home}/new`, { onDenial: async () => JSON.parse("{") });
  expect(warnings.map(({ code }) => code)).toContain("LISTENER_FAILED");
});
