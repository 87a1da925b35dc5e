#!/usr/bin/env node
// The program that the Codex SDK starts in place of Codex. It supervises one caged turn.
import { writeSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { openCage } from "../cage.js";
import { messageOf } from "../core/base/errors.js";
import type { Report } from "../core/contract/report.js";
import { cageEnding, refusal, requireReadable, settingsFor } from "./caged.js";
import { JOB_VARIABLE, readInvocation, type CodexJob } from "./codex-arguments.js";

const PARENT_CHECK_MS = 100;

const stop = new AbortController();
for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => stop.abort());
// The SDK has gone, or no longer listens.
process.stdout.on("error", () => stop.abort());
stopWithParent();

try {
  const report = await runTurn();
  // The SDK shows stderr only after a failure. An error item is how Codex itself warns.
  for (const [at, { code, message }] of report.warnings.entries()) {
    const item = { id: `runcage_${at}`, type: "error", message: `runcage: ${code}: ${message}` };
    process.stdout.write(`${JSON.stringify({ type: "item.completed", item })}\n`);
  }
  const ending = cageEnding("Codex", report);
  if (ending) throw ending;
  process.exitCode = report.exitCode ?? 1;
} catch (error) {
  process.stderr.write(`runcage: ${messageOf(error)}\n`);
  process.exitCode = 125;
  // The SDK does not expect its prompt to be left unread.
  process.stdin.resume();
}

async function runTurn(): Promise<Report> {
  const { [JOB_VARIABLE]: text, CODEX_API_KEY, CODEX_INTERNAL_ORIGINATOR_OVERRIDE = "" } = process.env;
  if (!text) throw refusal("The option env", "it has replaced the one from cagedOptions. Remove it");
  const job = JSON.parse(text) as CodexJob;
  const { args, directory, baseUrl, schemaFiles, images } = readInvocation(process.argv.slice(2));
  const cwd = resolve(job.cwd, directory);
  // Under these names the preset keeps the key outside.
  const key = CODEX_API_KEY ?? job.env.CODEX_API_KEY;
  const access = { ...(key && { CODEX_API_KEY: key }), ...(baseUrl && { OPENAI_BASE_URL: baseUrl }) };
  const origin = { cwd, env: job.env, configFile: job.configFile };
  const base = settingsFor("codex", job.config, origin);
  if (Object.keys(access).length > 0 && base.inject.some(({ baseUrlEnv }) => baseUrlEnv === "OPENAI_BASE_URL")) {
    throw refusal("apiKey or baseUrl", "the config's inject already serves OPENAI_BASE_URL. Remove one of them");
  }
  await requireReadable(
    base,
    "A local_image",
    images.map((path) => resolve(cwd, path)),
  );

  const read = [...(job.config.read ?? []), ...schemaFiles.map((file) => dirname(file))];
  const cage = await openCage(settingsFor("codex", { ...job.config, read }, origin));
  const env = { ...access, CODEX_INTERNAL_ORIGINATOR_OVERRIDE };
  const run = await cage.spawn([job.binary, ...args], { cwd, env, signal: stop.signal });
  if (run.stdin) process.stdin.pipe(run.stdin.on("error", () => {}));
  run.stdout?.pipe(process.stdout);
  run.stderr?.pipe(process.stderr);
  const report = await run.result;
  await run.flushed;
  return report;
}

/** While a tool is silent, no failed write tells that the SDK's program has died. */
function stopWithParent(): void {
  const parent = process.ppid;
  const timer = setInterval(() => {
    // probe sdk-turn-ends-with-program: false
    if (process.ppid !== parent) stop.abort();
  }, PARENT_CHECK_MS);
  timer.unref();
  // If the program died while this one was loading, `parent` is already another process. Its end of stdout is closed
  // then, and on a socket even an empty write shows that.
  try {
    // probe sdk-turn-needs-program: remove
    writeSync(process.stdout.fd, "");
  } catch {
    stop.abort();
  }
}
