import { expect, onTestFinished, test } from "vitest";
import { applyPreset } from "../../../src/agents/setup/presets.js";
import { HelperBinary } from "../../../src/core/helper/binary.js";
import { createContext } from "../../../src/core/run/context.js";
import { Runs } from "../../../src/core/run/runs.js";
import { guard } from "../../../src/guard/guard.js";
import { setUp } from "../../support/cage.js";
import { serve } from "../net/fixture.js";

const ownServer = async () => `127.0.0.1:${(await serve()).port}`;

test.for([
  ["one request at the start is harmless", 1, true],
  ["a second request is shown", 2, false],
])("of a host that the command is known to try, %s", async ([, tries, harmless]) => {
  const [allowed, refused] = [await ownServer(), await ownServer()];
  const { settings } = await setUp({ network: { allow: [allowed] } });
  const runs = new Runs(createContext(settings, { helper: new HelperBinary(), guard, features: [] }));
  onTestFinished(() => runs.close());
  const script = `for try in $(seq ${tries}); do curl -so /dev/null --noproxy "" http://${refused}/; done; cat "$RUNCAGE_DENIALS"`;
  const live = await runs.start({ argv: ["sh", "-c", script], startUpHosts: [refused] });
  const told = (await live.stdout.toArray()).join("");
  const { denials } = await live.result;
  expect(denials.find(({ target }) => target === refused).harmless ?? false).toBe(harmless);
  expect(told.includes(refused)).toBe(!harmless);
});

test("a preset names such a host only for a command that tries it", async () => {
  const { settings } = await setUp({ agent: "codex" });
  const hostsOf = async (...argv) => (await applyPreset(settings, { argv })).startUpHosts;
  expect(await hostsOf("codex")).toHaveLength(1);
  expect([await hostsOf("codex", "exec"), await hostsOf("bash")]).toEqual([[], []]);
});
