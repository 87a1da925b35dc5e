import { parseEnv } from "node:util";
import { expect, test } from "vitest";
import { resolveSettings } from "../../../src/core/config/settings.js";
import { fitTo, valuesFor } from "../../../src/features/stand-ins/text.js";
import { SECRET } from "../../support/home.js";

const kept = (text, keep = ["PORT"], set = {}) => valuesFor({ keep, set }, Buffer.from(text));

test.each([
  ["PORT=1", "PORT=1\n"],
  ["\uFEFFPORT=1\r\nKEY=x\r\n", "PORT=1\n"],
  ["KEY=x\rPORT=1\r", "PORT=1\n"],
  ["set -a\n  export PORT = 1 \n", "export PORT=1\n"],
  ["PORT: 1\n", "PORT=1\n"],
  ["PORT=\n", "PORT=\n"],
  ['PORT="a # b\r\nc"\n', 'PORT="a # b\nc"\n'],
  ["PORT=1\nPORT=2\nPORTS=3\nport=4\n", "PORT=1\nPORT=2\n"],
  ["KEY=it's\nPORT=1\n", "PORT=1\n"],
  ['KEY={"a": ["b"]}\nOTHER="say \\"x\\""\n# it\'s "odd\nPORT=1\n', "PORT=1\n"],
  [`PORT=1 # was ${SECRET}\n`, "PORT=1\n"],
  [`PORT='1' # was ${SECRET}\n`, "PORT='1'\n"],
  [`KEY=${SECRET}\nPORT=\${KEY}\n`, "PORT=${KEY}\n"],
])("of %j, a stand-in keeps %j", (text, expected) => {
  const { values, missed } = kept(text);
  expect([values.toString(), missed]).toEqual([expected, undefined]);
});

test.each(['"', "'", "`"])("a line inside a value in %s quotes is no variable", (quote) => {
  const { values } = kept(`KEY=${quote}first\nPORT=${SECRET}\nlast${quote}\nPORT=1\n`);
  expect(values.toString()).toBe("PORT=1\n");
});

const DOUBTFUL = [
  `PORT=1 KEY=${SECRET}`,
  `PORT=1;KEY=${SECRET}`,
  `PORT="1" KEY="${SECRET}"`,
  `KEY=first\\\nPORT=${SECRET}`,
  `KEY=a"b\nPORT=${SECRET}\n"`,
  `KEY="a""b\nPORT=${SECRET}\n"`,
  `KEY="a\\"\nPORT=${SECRET}\n"`,
  `DIR="C:\\"\nKEY="\nPORT=${SECRET}\n"`,
  `KEY=$(cat <<END\nPORT=${SECRET}\nEND\n)`,
  `KEY=(\nPORT=${SECRET}\n)`,
  `KEY=-----BEGIN-----\nYWJj/+\nPORT=${SECRET}`,
];

test("where loaders would disagree, nothing is kept and that is said", () => {
  for (const text of DOUBTFUL) {
    const { values, missed } = kept(text);
    expect([values.toString(), missed], text.split("\n")[0]).toEqual(["", expect.stringMatching(/line \d/)]);
  }
});

test("a wildcard keeps by prefix, and set outranks keep with values that a loader reads back", () => {
  const set = { VITE_B: "it's", URL: 'a b#c "$x"', LINES: "a\nb", EMPTY: "" };
  const { values } = kept("VITE_A=1\nVITE_B=2\nMY_VITE_C=3\n", ["VITE_*"], set);
  expect({ ...parseEnv(values.toString()) }).toEqual({ VITE_A: "1", ...set });
});

test("a stand-in is as long as the real file wherever its values fit", () => {
  for (let size = 7; size < 200; size++) {
    const text = fitTo(size, Buffer.from("PORT=1\n")).toString();
    expect([text.length, { ...parseEnv(text) }]).toEqual([size, { PORT: "1" }]);
  }
  expect(fitTo(3, Buffer.from("PORT=1\n")).toString()).toMatch(/^# runcage.*\nPORT=1\n$/);
});

test.each([
  [true, /must be "closed" or/],
  [{ keep: "PORT" }, /dotenv.keep must be a list/],
  [{ keep: ["A B"] }, /must be a name/],
  [{ kept: [] }, /keep/],
  [{ set: { A: "'$" } }, /loaders read it alike/],
])("the setting %j is refused", (dotenv, message) => {
  expect(() => resolveSettings({ dotenv })).toThrow(message);
});
