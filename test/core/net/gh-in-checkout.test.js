import { expect, test } from "vitest";
import { setUp } from "../../support/cage.js";

test("a checkout has no remote, so gh is told the listed repository there", async () => {
  const { cage, project } = await setUp({ git: { url: "https://forge.invalid/firm/app.git", gh: true } });
  const told = async (options) => (await cage.run(["sh", "-c", "printf %s $GH_REPO-"], options)).stdout;
  expect(await told({})).toBe("-");
  expect(await told({ checkout: await cage.checkout({ repo: project }) })).toBe("forge.invalid/firm/app-");
});
