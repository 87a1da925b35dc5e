// Codex's own sandbox is what makes `read-only` hold. That sandbox is off in the cage.
import { isWithin } from "../../core/base/names.js";
import { childOf, from, parentOf } from "../../core/base/paths.js";
import type { Restrictions, WorkPlace } from "../../core/contract/run.js";
import type { Settings } from "../../core/contract/settings.js";
import { tableAt, type Table } from "../../features/inherit/formats/table.js";
import { takeOption } from "../shared/arguments.js";
import { SettingsFiles } from "./settings-files.js";

/** One source of settings, and how a message names it. */
interface Layer {
  table: Table;
  origin: string;
}

const CONFIG = ["-c", "--config"];
const MODE_OVERRIDE = /^\s*(sandbox_mode|default_permissions)\s*=/;
const WRITING_FLAGS = ["--yolo", "--dangerously-bypass-approvals-and-sandbox", "--full-auto"];

export async function codexRestrictions(settings: Settings, args: string[], place: WorkPlace): Promise<Restrictions> {
  const files = new SettingsFiles();
  const layers = [...(await fileLayers(files, settings, args, place)), ...argumentLayers(args)];
  const deciding = layers.findLast(({ table }) => modeOf(table) !== undefined);
  const restrictions = { denied: [], allowed: [], readOnly: false, warnings: files.warnings };
  // probe codex-read-only-known: true
  if (!deciding || modeOf(deciding.table) !== "read-only") return restrictions;
  const message = `Codex is set to read-only by ${deciding.origin}, so the run cannot change your files, even if you approve. To let it, give Codex --sandbox workspace-write.`;
  return { ...restrictions, readOnly: true, warnings: [...files.warnings, { code: "AGENT_READ_ONLY", message }] };
}

/** These would switch Codex's own sandbox on again, under which no command starts. The cage enforces the mode instead. */
export function withoutSandboxMode(args: string[]): string[] {
  const { rest } = takeOption(args, ["-s", "--sandbox"], (mode) => ["read-only", "workspace-write"].includes(mode));
  return takeOption(rest, CONFIG, (value) => MODE_OVERRIDE.test(value) && isKnownMode(valueOf(value))).rest;
}

function isKnownMode(mode: string): boolean {
  return ["read-only", "workspace-write", ":read-only", ":workspace"].includes(mode);
}

function modeOf(table: Table): string | undefined {
  const mode = table.sandbox_mode ?? table.default_permissions;
  return typeof mode === "string" ? mode.replace(/^:/, "") : undefined;
}

/** From the lowest rank to the highest. */
async function fileLayers(
  files: SettingsFiles,
  settings: Settings,
  args: string[],
  place: WorkPlace,
): Promise<Layer[]> {
  const { hostEnv, homeRoot, cwd } = settings;
  const directory = hostEnv.CODEX_HOME ? from(cwd, hostEnv.CODEX_HOME) : childOf(homeRoot, ".codex");
  const read = async (origin: string): Promise<Layer> => ({ table: await files.read(origin), origin });
  const users = await read(`${directory}/config.toml`);
  const layers = [await read("/etc/codex/config.toml"), users];

  const overridden = takeOption(args, CONFIG, (value) => /^\s*profile\s*=/.test(value)).values.map(valueOf);
  const profile = [users.table.profile, ...overridden, ...takeOption(args, ["-p", "--profile"]).values].at(-1);
  if (typeof profile === "string") {
    layers.push({ table: tableAt(users.table, "profiles", profile), origin: `its profile ${profile}` });
    layers.push(await read(`${directory}/${profile}.config.toml`));
  }

  const inProject: Layer[] = [];
  for (let at = place.cwd; isWithin(at, place.workspace) && at !== "/"; at = parentOf(at))
    inProject.unshift(await read(`${at}/.codex/config.toml`));
  // Trust may also have been given inside the cage, so a project can always narrow the mode.
  const isTrusted = tableAt(users.table, "projects", place.workspace).trust_level === "trusted";
  return [...layers, ...inProject.filter(({ table }) => isTrusted || modeOf(table) === "read-only")];
}

function argumentLayers(args: string[]): Layer[] {
  const options = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  const modes = [
    ...takeOption(args, CONFIG, (value) => MODE_OVERRIDE.test(value)).values.map(valueOf),
    ...options.filter((word) => WRITING_FLAGS.includes(word)).map(() => "workspace-write"),
    ...takeOption(args, ["-s", "--sandbox"]).values,
  ];
  return modes.map((mode) => ({ table: { sandbox_mode: mode }, origin: "its arguments" }));
}

/** Codex takes the value of `-c KEY=VALUE` with quotes or without. */
function valueOf(override: string): string {
  const value = override.slice(override.indexOf("=") + 1).trim();
  return value.replace(/^(["'])(.*)\1$/s, "$2");
}
