import { stripVTControlCharacters } from "node:util";

export const MARK = "TEST RESULTS ";

/** A vitest reporter that prints one line of JSON. Unlike vitest's own, it keeps each failure's diff. */
export default class Reporter {
  onTestRunEnd(modules) {
    const results = { tests: [], broken: [] };
    for (const module of modules) {
      const file = module.relativeModuleId;
      const errors = [module, ...module.children.allSuites()].flatMap((suite) => suite.errors());
      if (errors.length > 0) results.broken.push({ file, failure: describe(errors) });
      for (const test of module.children.allTests()) {
        const { state, errors: failures = [] } = test.result();
        results.tests.push({ file, title: test.fullName.replaceAll(" > ", " "), state, failure: describe(failures) });
      }
    }
    process.stdout.write(`\n${MARK}${JSON.stringify(results)}\n`);
  }
}

function describe(errors) {
  return stripVTControlCharacters(
    errors.map(({ name, message, diff = "" }) => `${name}: ${message}\n${diff}`).join("\n"),
  );
}
