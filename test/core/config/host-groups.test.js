import { expect, test } from "vitest";
import { resolveSettings } from "../../../src/core/config/settings.js";

const networkOf = (...allow) =>
  resolveSettings({ network: { allow } }, { cwd: "/", env: { HOME: "/var/tmp" } }).network;

test.each([
  ["@npm", "registry.npmjs.org"],
  ["@pypi", "files.pythonhosted.org"],
  ["@crates", "index.crates.io"],
  ["@go", "sum.golang.org"],
  [" @Maven ", "repo.maven.apache.org"],
  ["@npm", "repo.yarnpkg.com"],
  ["@gems", "index.rubygems.org"],
  ["@nuget", "api.nuget.org"],
  ["@conda", "conda.anaconda.org"],
  ["@github", "github-cloud.githubusercontent.com"],
  ["@github", "codeload.github.com"],
])("the group %j holds %s, and mixes with other entries", (group, host) => {
  const { hosts } = networkOf(group, "api.example.com");
  expect(hosts).toContainEqual({ host, kind: "name", ports: [443, 80] });
  expect(hosts.at(-1).host).toBe("api.example.com");
});

test.each([
  ["@nmp", 'Did you mean "@npm"? The groups are @npm, @pypi,'],
  ["@constructor", "is no group of hosts."],
  ["@", "The groups are @npm"],
  ["@npm:443", 'Write "@npm"'],
  ["@npm,@pypi", "Give each group an entry of its own."],
])("%j is refused with a remedy", (entry, remedy) => {
  expect(() => networkOf(entry)).toThrow(remedy);
});
