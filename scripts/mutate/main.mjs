// Takes each safeguard out in turn, in a scratch copy, and requires that its test then fails for that reason.
// usage: main.mjs [--check] [--no-guest] [--jobs N] [--verbose] [PROBE|AREA...]
import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import { root } from "../common.mjs";
import { stageForUser } from "../test/user.mjs";
import { Copy } from "./copy.mjs";
import { applyMarkers } from "./markers/markers.mjs";
import { isInGuest, listTests, runTests } from "./run-tests.mjs";
import { MARKERS, PROBES } from "./table.mjs";
import { baselineFault, judgeMutant, testsOf } from "./verdict.mjs";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    check: { type: "boolean" },
    "no-guest": { type: "boolean" },
    jobs: { type: "string", default: String(Math.min(availableParallelism(), 8)) },
    verbose: { type: "boolean" },
  },
});
const counts = { caught: 0, missed: 0, error: 0, skipped: 0 };

try {
  const selected = select(positionals);
  await (values.check ? check(selected) : mutate(selected));
  process.exitCode = counts.missed + counts.error > 0 ? 1 : 0;
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}

function select(names) {
  const isNamed = (probe, name) => probe.name === name || probe.area === name;
  const unknown = names.find((name) => !PROBES.some((probe) => isNamed(probe, name)));
  if (unknown)
    throw new Error(`No probe or area is called ${unknown}. Their names are in docs/internals/guarantees.md.`);
  return PROBES.filter((probe) => names.length === 0 || names.some((name) => isNamed(probe, name)));
}

async function check(probes) {
  const listed = await listTests(probes);
  for (const probe of probes.filter(applies)) {
    if (testsOf(probe, listed).length === 0) tell(probe, "error", baselineFault(probe, listed));
  }
  for (const marker of MARKERS.filter(({ name }) => !PROBES.some((probe) => probe.name === name))) {
    tell(marker, "error", `${marker.file} has this marker, but no such probe is under scripts/mutate/probes/.`);
  }
  console.log(`${probes.length} probes checked, ${counts.error} stale`);
}

async function mutate(probes) {
  if (!/^[1-9]\d*$/.test(values.jobs)) throw new Error(`--jobs needs a whole number from 1, and got ${values.jobs}.`);
  const skipped = probes.filter((probe) => values["no-guest"] && isInGuest(probe));
  for (const probe of skipped) tell(probe, "skipped", "It needs the guest.");
  const fresh = probes.filter((probe) => !skipped.includes(probe) && applies(probe));
  const stage = stageForUser();
  const first = new Copy(stage);
  await first.become([], true);
  const unmutated = await runTests(first, fresh);
  const pending = fresh.filter((probe) => {
    const fault = baselineFault(probe, unmutated.get(probe));
    return fault ? tell(probe, "error", fault) : true;
  });
  const copies = Array.from({ length: Math.min(values.jobs, pending.length) }, (_, at) => (at ? first.clone() : first));
  await Promise.all(
    copies.map(async (copy) => {
      while (pending.length > 0) {
        const probe = pending.shift();
        tell(probe, ...(await tryProbe(copy, probe)));
      }
    }),
  );
  console.log(
    Object.entries(counts)
      .map(([verdict, count]) => `${verdict}: ${count}`)
      .join(", "),
  );
}

async function tryProbe(copy, probe) {
  try {
    await copy.become(probe.markers, copy.usesBundles(probe.test[0]));
    return judgeMutant(probe, (await runTests(copy, [probe])).get(probe));
  } catch (error) {
    return ["error", error.message];
  }
}

function applies(probe) {
  if (probe.markers.length === 0)
    return tell(probe, "error", `No comment in the source says "// probe ${probe.name}: EDIT".`);
  try {
    return applyMarkers(root, probe.markers).size > 0;
  } catch (error) {
    return tell(probe, "error", error.message);
  }
}

function tell(probe, verdict, detail) {
  counts[verdict] += 1;
  console.log(`${verdict.padEnd(7)} ${probe.name}`);
  if (verdict !== "caught" || values.verbose) console.log(detail.trim().replace(/^/gm, "        "));
}
