import { readFileSync } from "node:fs";
import { Ajv2020 } from "ajv/dist/2020.js";
import { expect } from "vitest";
import { eventsJsonSchema } from "../../src/cli/events-schema.js";

const ajv = new Ajv2020().addSchema(eventsJsonSchema(), "events");

/** Whether a value fits the package's schema of an event, or else the one of its `$defs` that is named. */
export function fits(value, name) {
  return ajv.validate(name ? `events#/$defs/${name}` : "events", value);
}

export function checked(value, name) {
  expect(fits(value, name), `${JSON.stringify(value)}: ${ajv.errorsText()}`).toBe(true);
  return value;
}

/** The events in a file. Each has to fit the schema, and only the last may end the job. */
export function eventsIn(file) {
  const lines = readFileSync(file, "utf8").split("\n");
  expect(lines.pop()).toBe("");
  const events = lines.map((line) => checked(JSON.parse(line)));
  expect(events.findIndex(({ type }) => type === "result" || type === "error")).toBe(Math.max(0, events.length - 1));
  return events;
}
