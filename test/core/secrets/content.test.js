import { expect, test } from "vitest";
import { blank, secretSpans } from "../../../src/core/secrets/content.js";
import { createRedactor } from "../../../src/core/secrets/redact.js";

const TOKEN = `ghp_${"MADEUP".repeat(6)}`;
const HEADER = "-----BEGIN OPENSSH PRIVATE KEY-----";

test.each([
  [".envrc", `\uFEFFexport A=é\r\nexport T=${TOKEN}\r\n`, "\uFEFFexport A=é\r\nexport T=\r\n"],
  [".mcp.json", `{"a":1,"api_key":"made-up-0123","b":2}`, `{"a":1,"api_key":"","b":2}`],
  ["/p/.git/config", "url = https://dev:made-up@forge.invalid/a\n", "url = https://dev:@forge.invalid/a\n"],
  ["/p/.git/config", "\textraheader = AUTHORIZATION: basic bWFkZQ==\n", "\textraheader = \n"],
  ["run.sh", "psql 'Host=db;Password=made-up-0123;Port=1'\n", "psql 'Host=db;Password=;Port=1'\n"],
])("in %s, just the value is blanked", (name, text, expected) => {
  const blanked = blank(Buffer.from(text), name);
  expect(blanked.toString()).toBe(expected);
  expect(secretSpans(blanked, name)).toEqual([]);
});

test("text that only speaks of a key is left whole, and a key is not", () => {
  const rules = `Never print a file that starts with ${HEADER}.\nNever push to main.\n`;
  const key = `${HEADER}\n${"b3BlbnNzaC1rZXk".repeat(4)}\n-----END OPENSSH PRIVATE KEY-----`;
  expect(createRedactor([]).text(`${rules}${key}\nThe end.`)).toBe(`${rules}[redacted]\nThe end.`);
  expect(blank(Buffer.from(`${rules}${key}\nThe end.`), "RULES.md").toString()).toBe(`${rules}\nThe end.`);
});

test.each([
  "token=",
  'token="',
  "://a:",
  "<a_token>",
  "--token ",
  "curl ",
  "extraheader=",
  `${HEADER} `,
  " ",
  "a",
  "eyJ",
])("a file that is %j over and over is judged in linear time", (piece) => {
  const time = (size) => {
    const bytes = Buffer.alloc(size, piece);
    const before = process.cpuUsage();
    secretSpans(bytes, "/p/.git/config");
    return process.cpuUsage(before).user / 1000;
  };
  expect(time(1 << 20)).toBeLessThan(Math.max(500, 40 * time(1 << 16)));
});
