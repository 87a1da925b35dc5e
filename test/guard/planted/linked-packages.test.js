import { expect, test } from "vitest";
import { expectPlanted, project } from "./support.js";

const SKILL = ".venv/lib/site-packages/web/skill";
const LINKS = `mkdir -p .claude/skills; ln -s ../../${SKILL} .claude/skills/web; ln -s node_modules/tool/mcp.json .mcp.json`;
const INSTALL = `mkdir -p ${SKILL}/more node_modules/tool; echo use >${SKILL}/more/SKILL.md; echo {} >node_modules/tool/mcp.json`;

test("a package that a protected link leads into is installed and removed, and what the run put there is listed", async () => {
  const { leave } = await project(`${LINKS}; ${INSTALL}`);
  expectPlanted(await leave("mkdir .venv/lib/site-packages/other; touch node_modules/tool/index.js"), {});
  expectPlanted(await leave(`rm -r .venv node_modules; ${INSTALL}`), {
    [`${SKILL}/more/SKILL.md`]: ".claude/skills/web",
    "node_modules/tool/mcp.json": ".mcp.json",
  });
});

test("the link itself stays protected, and so does a target outside the packages", async () => {
  const { sh } = await project(`${LINKS}; ln -s ../../src .claude/skills/own`);
  const { stdout } = await sh(
    "rm .mcp.json || echo link; rm .claude/skills/web || echo inner; touch src/new || echo target",
  );
  expect(stdout).toBe("link\ninner\ntarget\n");
});
