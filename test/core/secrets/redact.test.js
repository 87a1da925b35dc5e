import { expect, test } from "vitest";
import { createRedactor } from "../../../src/core/secrets/redact.js";

const filler = (length) => "Ab3dEf6h".repeat(20).slice(0, length);
const pem = (edge) => `-----${edge} OPENSSH PRIVATE KEY-----`;

const SECRETS = {
  "an OpenAI key": `sk-${filler(48)}`,
  "a project key that ends in a dash": `sk-proj-${filler(60)}-`,
  "an Anthropic key": `sk-ant-api03-${filler(80)}`,
  "a Google key": `AIza${filler(34)}-`,
  "an AWS key id": `AKIA${"Q7".repeat(8)}`,
  "a GitHub token": `ghp_${filler(36)}`,
  "a Slack bot token": `xoxb-123456789012-${filler(24)}`,
  "a Telegram bot token": `123456789:${filler(35)}`,
  "a Telegram bot token that ends in a dash": `123456789:${filler(34)}-`,
  "a Discord bot token": `M${filler(25)}.${filler(6)}.${filler(37)}-`,
  "a JSON web token": `eyJ${filler(20)}.eyJ${filler(30)}.${filler(43)}`,
  "a private key": `${pem("BEGIN")}\n${filler(70)}\n${pem("END")}`,
};

test.each(Object.entries(SECRETS))("%s is redacted and counted, in prose and inside a URL", (_, secret) => {
  const redactor = createRedactor([]);
  expect(redactor.text(`Use ${secret} now.`)).toBe("Use [redacted] now.");
  expect(redactor.text(`https://example.test/?k=${secret}&b=1`)).toBe("https://example.test/?k=[redacted]&b=1");
  expect(redactor.count()).toBe(2);
});

test.each([
  [`https://api.telegram.org/bot123456789:${filler(34)}-/getMe`, "https://api.telegram.org/bot[redacted]/getMe"],
  ["http://runcage:hunter2@127.0.0.1:4000", "http://runcage:[redacted]@127.0.0.1:4000"],
  [`?auth=Bearer%20sk-${filler(40)}`, "?auth=Bearer%20[redacted]"],
  [`cut short: ${pem("BEGIN")}\n${filler(70)}`, "cut short: [redacted]"],
])("a secret is found in %s", (text, redacted) => {
  expect(createRedactor([]).text(text)).toBe(redacted);
});

test("ordinary text that resembles a secret is left alone", () => {
  const text = `task-Scheduler-configuration-2024 sk-learn-compatible-estimators http://localhost:3000/a@b
    12:30:45 ${"0123456789abcdef".repeat(4)} -----BEGIN PUBLIC KEY----- git@example.test:a/b.git`;
  const redactor = createRedactor(["short"]);
  expect(redactor.text(`${text} short`)).toBe(`${text} short`);
  expect(redactor.count()).toBe(0);
});

test("a given credential is redacted whatever its shape, also in base64 and percent-encoded", () => {
  const key = "open/sesame+(please)";
  const text = [key, encodeURIComponent(key), btoa(`${key}\n`)].join(" ");
  expect(createRedactor([key]).text(text)).toMatch(/^\[redacted\] \[redacted\] \[redacted\].{0,4}$/);
});

test("every string of a JSON value is redacted, keys too", () => {
  const value = { list: [{ "own-secret": "an own-secret", size: 1 }], none: null };
  expect(createRedactor(["own-secret"]).json(value)).toEqual({
    list: [{ "[redacted]": "an [redacted]", size: 1 }],
    none: null,
  });
});

test.each(["sk-", "eyJ", "-----BEGIN ", "1", "://a:", "M", "-eyJaaaaaaaaa", "sk-proj-a"])(
  "megabytes of %j take no longer than other text",
  (unit) => {
    const began = performance.now();
    createRedactor([]).text(unit.repeat(2_000_000 / unit.length));
    expect(performance.now() - began).toBeLessThan(3000);
  },
);
