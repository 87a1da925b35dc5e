import { expect, test } from "vitest";
import { configHome } from "./support.js";

const GIT = { url: "https://forge.example/firm/app.git", tokenEnv: "FORGE_TOKEN" };
const API = { baseUrl: "https://api.example.com/v1", keyEnv: "API_KEY", baseUrlEnv: "API_URL" };

test("git takes one repository or a list, and a pattern names branches unless it starts with refs/", () => {
  const { resolve } = configHome();
  expect(resolve({ git: GIT }).git).toEqual([{ ...GIT, push: [] }]);
  const git = [{ ...GIT, url: "https://FORGE.example:443/firm/app.git/", push: ["agent/*", "refs/tags/v*"] }];
  expect(resolve({ git }).git).toEqual([{ ...GIT, push: ["refs/heads/agent/*", "refs/tags/v*"] }]);
});

test.each([
  "git@forge.example:firm/app.git",
  "work:app",
  "forge.example:/srv/app.git",
  "ssh://gitea@forge.example:2222/firm/app",
  "ssh://[::1]/~dev/app.git",
  "https://forge.example/firm/app.git",
])("%s needs no tokenEnv", (url) => {
  expect(configHome().resolve({ git: { url } }).git).toEqual([{ url, push: [] }]);
});

test("methods may be written in either case", () => {
  const { inject } = configHome().resolve({ inject: [{ ...API, scheme: "basic", methods: ["get"] }] });
  expect(inject).toMatchObject([{ scheme: "basic", methods: ["GET"] }]);
});

test.each([
  [{ git: GIT.url }, /git must be \{ "url"/],
  [{ git: { push: [] } }, /git.url is missing/],
  [{ git: { url: "-oProxyCommand=x:app" } }, /must name one repository/],
  [{ git: { url: "ssh://-oProxyCommand=x/app" } }, /must name one repository/],
  [{ git: { url: "forge.example:-app" } }, /must name one repository/],
  [{ git: { url: "forge.example:app'; id'" } }, /must name one repository/],
  [{ git: { url: "ssh://git:made-up@forge.example/app" } }, /^(?!.*made-up).*must name one repository/],
  [{ git: { url: "ext::sh" } }, /must name one repository/],
  [{ git: { url: "/srv/app.git" } }, /must name one repository/],
  [{ git: [GIT, { url: "git@forge.example:firm/app" }] }, /a second time/],
  [{ git: { url: "git@forge.example:app", gh: true } }, /OWNER\/NAME/],
  [{ git: { ...GIT, gh: true }, unixSockets: "none" }, /git.gh needs a Unix socket/],
  [{ git: { ...GIT, gh: true }, env: { pass: ["GH_TOKEN"] } }, /would undo git.gh/],
  [{ git: { ...GIT, url: 7 } }, /git.url must be a string/],
  [{ git: { ...GIT, pushes: [] } }, /git.pushes is not a setting.*push/],
  [{ git: [{ ...GIT, pushes: [] }] }, /git\[0\].pushes is not a setting/],
  [{ git: { ...GIT, push: "agent/*" } }, /git.push must be a list/],
  [{ git: { ...GIT, url: "git@forge.example:firm/app.git" } }, /git.url must be the repository's https URL/],
  [{ git: { ...GIT, url: "https://dev:made-up@forge.example/app" } }, /^(?!.*made-up).*Remove the user name/],
  [{ git: { ...GIT, url: "https://forge.example/firm/*" } }, /must name one repository/],
  [{ git: [GIT, { ...GIT, url: "https://forge.example/firm/app" }] }, /git\[1\].url names a repository a second time/],
  [{ git: { ...GIT, push: ["agent/**"] } }, /git.push\[0\] .* at most one \*/],
  [{ git: { ...GIT, push: ["HEAD:main"] } }, /no pattern for a branch/],
  [{ git: GIT, profile: "text" }, /git has no effect/],
  [{ git: GIT, env: { pass: ["FORGE_TOKEN"] } }, /FORGE_TOKEN, whose token the proxy adds/],
  [{ git: GIT, env: { set: { GIT_CONFIG_NOSYSTEM: "1" } } }, /would undo the git setting/],
  [{ inject: [{ ...API, scheme: "Bearer" }] }, /Did you mean "bearer"/],
  [{ inject: [{ ...API, methods: [] }] }, /is empty/],
  [{ inject: [{ ...API, methods: ["GET", "TRACE"] }] }, /methods\[1\] must be one of/],
])("%j is refused with its cause", (config, message) => {
  expect(configHome().messages(config)).toEqual([expect.stringMatching(message)]);
});
