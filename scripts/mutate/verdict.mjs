const SHOWN = 1200;

/** A title may stand for several tests, in a `describe.each`. */
export function testsOf({ test: [file, title] }, { tests }) {
  return tests.filter((test) => test.file === file && ` ${test.title}`.endsWith(` ${title}`));
}

/** Why the unedited code's results are no ground for this probe. */
export function baselineFault(probe, results) {
  const failed = testsOf(probe, results).find(({ state }) => state === "failed");
  return whyNotRun(probe, results) ?? (failed && `The test fails without any edit:\n${failed.failure.slice(0, SHOWN)}`);
}

/** Gives `caught`, `missed` or `error`, and what the test said. */
export function judgeMutant(probe, results) {
  const fault = whyNotRun(probe, results);
  if (fault) return ["error", fault];
  const failures = testsOf(probe, results).flatMap(({ state, failure }) => (state === "failed" ? failure : []));
  if (failures.length === 0) return ["missed", "The test still passes."];
  const fitting = failures.find((failure) => probe.failure.test(failure));
  if (fitting) return ["caught", fitting.slice(0, SHOWN)];
  return ["missed", `The test fails, but not with ${probe.failure}:\n${failures[0].slice(0, SHOWN)}`];
}

function whyNotRun(probe, results) {
  const [file, title] = probe.test;
  const broken = results.broken.find((each) => each.file === file);
  const tests = testsOf(probe, results);
  if (broken) return `${file} did not load:\n${broken.failure.slice(0, SHOWN)}`;
  if (tests.length === 0) return `${file} has no test called ${JSON.stringify(title)}.`;
  return tests.every(({ state }) => state === "passed" || state === "failed") ? undefined : "The test was skipped.";
}
