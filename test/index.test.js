import { expect, test } from "vitest";
import * as library from "../src/index.ts";

test("the package exports its documented functions and nothing else", () => {
  const cages = "CageError createCage directoriesOf loadConfig version";
  const config = "check doctor explain init plan selftest";
  const evidence = "publicKey readLog verifyLog verifyReport";
  const live = "allow followDenials listRuns readDenials stopRun";
  const changes = "accept diff gc held tellAgain undo";
  const documented = [cages, config, evidence, live, changes].flatMap((names) => names.split(" "));
  expect(Object.keys(library).sort()).toEqual(documented.sort());
});
