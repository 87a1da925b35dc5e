import { expect, test } from "vitest";
import { readCrontab } from "../../../../src/core/policy/startup/crontab.js";
import { furnish, pathIn, warningOf } from "../../../support/access.js";
import { makeHome } from "../../../support/home.js";
import { areasFor } from "../support.js";

const CRONTAB = `
# 0 0 * * * ~/projects/app/jobs/commented
APP=$HOME/projects/app
PATH=/usr/bin:projects/app/jobs/bin
*/5 * * * * ~/projects/app/jobs/tilde >> ~/projects/app/jobs/log 2>&1
@reboot /usr/bin/python3 "$APP/jobs/with space.py" --config=$APP/jobs/settings
0 3 * * 1 cd $APP/jobs/weekly && make
0 4 * * * cd $APP && sh -c './jobs/inner --all' && node main.js
0 5 * * * projects/app/jobs/missing
`;

test("the scripts and directories that the crontab runs are protected, and the rest of the checkout is not", () => {
  const named = ["jobs/tilde", "jobs/with space.py", "jobs/weekly/Makefile", "jobs/inner", "main.js"];
  const others = ["jobs/settings", "jobs/commented", "jobs/log", "README"];
  const place = furnish(makeHome(), { files: [...named, ...others] });
  const protectedUnder = (config) => {
    const { holes, problems } = areasFor(place, config, { crontab: { text: CRONTAB } });
    expect(problems).toEqual([]);
    return [...named, "jobs/missing", "jobs/bin/new", ...others].filter((name) => holes.around(pathIn(place, name)));
  };
  expect(protectedUnder({}), "protected for the crontab").toEqual([...named, "jobs/missing", "jobs/bin/new"]);
  expect(protectedUnder({ protectStartup: false })).toEqual([]);
});

test("a crontab that cannot be read is a warning, and having none is not", async () => {
  const files = {
    "~/listing": "#!/bin/sh\necho '@daily job'",
    "~/none": "#!/bin/sh\necho 'no crontab for dev' >&2; exit 1",
    "~/denied": "#!/bin/sh\necho 'You are not allowed' >&2; exit 1",
  };
  const place = furnish(makeHome(), { files });
  const read = (name) => readCrontab(pathIn(place, name));
  expect([await read("~/listing"), await read("~/none")]).toEqual([{ text: "@daily job\n" }, { text: "" }]);
  for (const name of ["~/denied", "~/missing"]) {
    const { warnings, problems } = areasFor(place, {}, { crontab: await read(name) });
    expect(warningOf({ warnings }, "CRONTAB_UNREADABLE")).toMatch(/could not be read.*protect/);
    expect(problems).toEqual([]);
  }
});
