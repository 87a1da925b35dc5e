import { expect, test } from "vitest";
import { configHome } from "./support.js";

const inList = (name) => [name, (path) => ({ [name]: [path] })];
const alone = (name) => [name, (path) => ({ [name]: path })];

test.each([
  ...["read", "protect", "secrets", "notSecret", "writeAllowlist"].map(inList),
  ...["homeRoot", "workspace", "stateDir", "workspaceRoot", "gatewayRepo"].map(alone),
  ["codex.binary", (binary) => ({ codex: { binary } })],
  ["codex.authFile", (authFile) => ({ codex: { authFile } })],
])("$HOME in a path is answered with its spelling: %s", (_, configWith) => {
  const { messages } = configHome();
  for (const path of ["$HOME/notes", "${HOME}/notes/"]) {
    expect(messages(configWith(path))).toEqual([expect.stringContaining('Write "~/notes".')]);
  }
});

test("another variable is not taken for HOME", () => {
  expect(configHome().messages({ read: ["$HOMEBREW/lib"] })).toEqual([expect.stringContaining("Write the path out")]);
});
