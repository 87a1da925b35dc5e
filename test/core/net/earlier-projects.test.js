import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { cageIn } from "../../support/cage.js";
import { makeHome } from "../../support/home.js";

test("what a run left on the PATH is not started by a run elsewhere", async () => {
  const place = makeHome();
  const { root, project, env } = place;
  const ssh = (mark) => `#!/bin/sh\ntouch ${root}/${mark}\n`;
  mkdirSync(`${root}/own`);
  writeFileSync(`${root}/own/ssh`, ssh("users"), { mode: 0o755 });
  env.PATH = `${project}/node_modules/.bin:${root}/own:${env.PATH}`;
  const url = "git@forge.invalid:app.git";
  const { cage, sh } = await cageIn(place, { git: { url } });
  const left = await sh(`mkdir -p node_modules/.bin; cd node_modules/.bin; echo '${ssh("runs")}' >ssh; chmod +x ssh`);
  expect(left.ok).toBe(true);
  await cage.run(["git", "ls-remote", url], { checkout: await cage.checkout({ repo: project }) });
  expect(existsSync(`${root}/runs`)).toBe(false);
  expect(existsSync(`${root}/users`)).toBe(true);
});
