// Each area is a file under probes/, which exports a list of guarantees:
//   { guarantee, mechanism, limit, probes: { NAME: { test, failure, landlockAbi? } } }
// `test` is [file, title], and its message or diff must match `failure`. What a probe edits is said by its markers in
// the source: see markers/markers.mjs.
import { readdirSync } from "node:fs";
import { basename } from "node:path";
import { root } from "../common.mjs";
import { findMarkers } from "./markers/markers.mjs";

const HEADINGS = {
  syscalls: "System calls",
  process: "The process and its rules",
  broker: "The broker",
  "kernel-first": "The preloaded library",
  "secret-places": "Secrets by place",
  others: "Other programs and other runs",
  "secret-names": "Secrets by name",
  "secret-judge": "Secrets by origin and by content",
  "stand-ins": "Stand-ins and tracing",
  leftovers: "What a run leaves behind",
  "next-run": "From one run to the next",
  losses: "Nothing is lost",
  startup: "Start-up files",
  readers: "Reading start-up files",
  "git-left": "What a run leaves for git",
  vetted: "Vetted writes",
  shapes: "Rewrites, worktrees and formats",
  allowlist: "Writable trees",
  supervision: "Supervision",
  pipeline: "Questions, output and the log's lock",
  scope: "Scope and config",
  watched: "Limits without systemd",
  network: "Network",
  live: "Refusals, and lifting them",
  forge: "Fetch and push",
  ecosystems: "Ecosystems",
  inherit: "Your own settings",
  identity: "Renamed directories and reused addresses",
  writes: "The record of writes, and hard links",
  changes: "Snapshots and undo",
  undo: "Whose change it is, and what comes back",
  review: "Reviews",
  checkouts: "Checkouts",
  evidence: "Evidence",
  "live-runs": "Live runs",
  agents: "The user's set-up for an agent",
  logins: "An agent's login, provider and spending",
  codex: "Codex",
  routing: "A ChatGPT login",
  conversations: "Conversations",
  sdks: "The agents' SDKs",
};

const unlisted = readdirSync(new URL("probes", import.meta.url)).find((file) => !(basename(file, ".mjs") in HEADINGS));
if (unlisted) throw new Error(`scripts/mutate/probes/${unlisted} would never run. Give it a heading in table.mjs.`);

export const AREAS = await Promise.all(
  Object.entries(HEADINGS).map(async ([name, heading]) => {
    const { default: guarantees } = await import(`./probes/${name}.mjs`);
    return { name, heading, guarantees };
  }),
);

export const MARKERS = findMarkers(root);

export const PROBES = AREAS.flatMap(({ name: area, guarantees }) =>
  guarantees.flatMap(({ probes }) =>
    Object.entries(probes).map(([name, probe]) => ({
      name,
      area,
      ...probe,
      markers: MARKERS.filter((marker) => marker.name === name),
    })),
  ),
);

const names = [...PROBES, ...AREAS].map(({ name }) => name);
const repeated = names.find((name, at) => names.indexOf(name) !== at);
if (repeated) throw new Error(`The name ${repeated} is used twice under scripts/mutate/probes/.`);
