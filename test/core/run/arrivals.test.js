import { expect, test } from "vitest";
import { brokerDigest } from "../../../src/core/helper/digest.js";
import { Arrivals } from "../../../src/core/run/arrivals.js";
import { makeHome, SECRET, writeFiles } from "../../support/home.js";

test("the judge hears only of the bytes that the broker saw", async () => {
  const { project } = makeHome();
  const path = `${project}/a.env`;
  const written = [];
  const judge = {
    verdict: async () => ({ kind: "ordinary" }),
    noteWritten: (_, bytes) => written.push(String(bytes)),
  };
  const arrivals = new Arrivals({ judge }, () => {});
  const digest = brokerDigest(Buffer.from("A=1\n"));
  const replies = [];
  for (const content of ["A=1\n", `A=${SECRET}\n`]) {
    writeFiles(project, { "a.env": content });
    arrivals.noteWritten(path, digest);
    replies.push(await arrivals.answer([{ path, flags: 0, digest }]));
  }
  expect(written).toEqual(["A=1\n"]);
  expect(replies).toEqual([{ allowed: true }, { allowed: false }]);
});
