import { expect, test } from "vitest";
import { carriedVariables } from "../../../src/core/policy/environment.js";
import { judgeSetting, NOWHERE } from "../../../src/core/secrets/settings.js";

test.each([
  ["//firm.invalid/:_authToken", "short"],
  ["npm_config__auth", "bWU6cHc="],
  ["npmAuthIdent", "me:pw"],
  ["sonatypePass", "short"],
  ["gpr.key", "short"],
  ["UV_INDEX_FIRM_PASSWORD", "123456"],
  ["cookiefile", "/home/me/cookies"],
])("%s is a credential", (name, value) => {
  expect(judgeSetting(name, value)).toEqual({ kind: "credential" });
});

test.each([
  ["always-auth", "true"],
  ["CLAUDE_CODE_MAX_OUTPUT_TOKENS", "32000"],
  ["ANTHROPIC_MODEL", "us.anthropic.claude-sonnet-4-5-20250929-v1:0"],
  ["cafile", "/nix/store/0c0k1hz8y5m2xw7b3v9qj4n6r1s8d2fa-certs/ca.crt"],
  ["org.gradle.jvmargs", "-Xmx2g -Dfile.encoding=UTF-8"],
  ["clean", "sed 's/^password=.*/password=/'"],
])("%s is ordinary", (name, value) => {
  expect(judgeSetting(name, value)).toEqual({ kind: "ordinary", value });
});

test("variables pass by their prefix in either case, less their credentials", () => {
  const hostEnv = {
    TOOL_MODE: "strict",
    tool_index: "https://me:pw@firm.invalid/a",
    TOOL_MIRROR: "https://firm.invalid/aB3dE5fG7hI9jK1lM3nO5pQ7/",
    TOOL_HEADERS: "Authorization: Bearer made-up-value",
    TOOL_TOKEN: "made-up",
    OTHER_TOOL_MODE: "strict",
  };
  expect(carriedVariables(hostEnv, ["TOOL_*"])).toEqual({
    variables: { TOOL_MODE: "strict", tool_index: "https://firm.invalid/a", TOOL_MIRROR: NOWHERE },
    suspect: ["TOOL_MIRROR", "TOOL_HEADERS"],
  });
});
