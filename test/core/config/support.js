import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { examineConfig, resolveSettings } from "../../../src/core/config/settings.ts";
import { scratch } from "../../support/home.js";

/** An empty home, and the config functions as called from it. */
export function configHome(variables = {}) {
  const home = scratch();
  const origin = { cwd: home, env: { HOME: home, ...variables } };
  return {
    home,
    origin,
    resolve: (config) => resolveSettings(config, origin),
    examine: (config) => examineConfig(config, origin),
    messages: (config) => examineConfig(config, origin).problems.map(({ message }) => message),
    save(content, name = "cage.json") {
      writeFileSync(join(home, name), content, { mode: 0o644 });
      return join(home, name);
    },
  };
}
