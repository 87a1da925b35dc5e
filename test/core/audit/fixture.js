import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createRecorder } from "../../../src/core/audit/recorder.js";
import { HelperBinary } from "../../../src/core/helper/binary.js";
import { withHelper } from "../../../src/core/helper/session.js";
import { scratch } from "../../support/home.js";

/** Appends as a run does, through a helper. */
export function append(lock, addition) {
  return withHelper(new HelperBinary(), (session) => session.append(lock, addition));
}

/** A recorder on a fresh `stateDir`, and `record`, which takes a made-up run through it. */
export function setUpRecorder() {
  const root = scratch();
  const [stateDir, workspace] = ["state", "workspace"].map((name) => join(root, name));
  [stateDir, workspace].forEach((directory) => mkdirSync(directory));
  const recorder = createRecorder({ stateDir });
  const begin = async ({ plan, ...overrides } = {}, by = recorder) => {
    const facts = { ...makeFacts(), plan: { ...makePlan(workspace), ...plan }, ...overrides };
    return { id: facts.id, ...(await by.begin(facts, append)) };
  };
  const record = async (facts, fields, by) => {
    const { id, finish } = await begin(facts, by);
    return finish({ ...makeReport(id), ...fields }, append);
  };
  const logFile = join(stateDir, "audit.jsonl");
  const lines = () => readFileSync(logFile, "utf8").split("\n").slice(0, -1);
  return { root, stateDir, workspace, logFile, lines, begin, record };
}

export function makeReport(id) {
  return {
    version: 1,
    id,
    startedAt: new Date().toISOString(),
    outcome: "exited",
    exitCode: 0,
    signal: null,
    durationMs: 1.25,
    usage: { cpuMs: 1, peakMemoryBytes: 4096, outputBytes: 0 },
    enforced: { landlockAbi: 6, broker: true, scope: null },
    denials: [],
    denialsComplete: false,
    connections: [],
    planted: [],
    warnings: [],
  };
}

function makeFacts() {
  return {
    id: randomUUID(),
    startedAt: new Date().toISOString(),
    argv: ["true"],
    commandPath: "/bin/true",
    helperDigest: `sha256:${"0".repeat(64)}`,
    keeperPid: process.pid,
    baseCommit: "a".repeat(40),
    scope: null,
    directory: "/nonexistent",
  };
}

function makePlan(workspace) {
  const grants = [{ path: workspace, access: "write", rule: "workspace" }];
  const rest = { holes: [], rules: [], lifted: [], injected: [], git: [], limits: {}, warnings: [] };
  return {
    profile: "project",
    workspace,
    grants,
    network: { mode: "none" },
    unixSockets: "own",
    allowSockets: [],
    ...rest,
  };
}
