// Codex's own sandbox is what makes `read-only` hold. That sandbox is off in the cage.
import { CageError } from "../../core/contract/errors.js";
import type { Restrictions, WorkPlace } from "../../core/contract/run.js";
import type { Settings } from "../../core/contract/settings.js";
import { formatOf, parseOrNothing } from "../../features/inherit/formats/format.js";
import { merged, tableAt, type Table } from "../../features/inherit/formats/table.js";
import { takeOption } from "../shared/arguments.js";
import { codexDirectory, codexProjectConfigs } from "../shared/users-files.js";
import { SettingsFiles } from "./settings-files.js";

/** One source of settings, and how a message names it. */
interface Layer {
  table: Table;
  origin: string;
}

export const CONFIG: string[] = ["-c", "--config"];
const MODE_OVERRIDE = /^\s*(sandbox_mode|default_permissions)\s*=/;
const PROVIDER_OVERRIDE = /^\s*(model_provider|model_providers(\.[^=]+)?|openai_base_url)\s*=/;
const REVIEWING_FLAGS = ["--approve-for-me", "--not-so-yolo"];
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
  refuseOwnSandbox(args);
  const { rest } = takeOption(args, ["-s", "--sandbox"], (mode) => ["read-only", "workspace-write"].includes(mode));
  return takeOption(rest, CONFIG, (value) => MODE_OVERRIDE.test(value) && isKnownMode(valueOf(value))).rest;
}

/** The cage has nothing to put in the place of these. Codex would run no command, and still exit with 0. */
function refuseOwnSandbox(args: string[]): void {
  const isOwnProfile = (value: string): boolean =>
    /^\s*default_permissions\s*=/.test(value) && !valueOf(value).startsWith(":");
  const [given] = [
    ...optionsIn(args).filter((word) => REVIEWING_FLAGS.includes(word)),
    ...takeOption(args, CONFIG, isOwnProfile).values.map((value) => `-c ${value}`),
    ...(args[0] === "sandbox" ? ["codex sandbox"] : []),
  ];
  if (given === undefined) return;
  const message = `${given} needs Codex's own sandbox, which cannot start in the cage. Leave it out, and put the paths and hosts that Codex may use into runcage's config.`;
  throw new CageError("FORBIDDEN_SANDBOX_FLAG", message);
}

function isKnownMode(mode: string): boolean {
  return ["read-only", "workspace-write", ":read-only", ":workspace"].includes(mode);
}

function modeOf(table: Table): string | undefined {
  const mode = table.sandbox_mode ?? table.default_permissions;
  return typeof mode === "string" ? mode.replace(/^:/, "") : undefined;
}

/** What Codex's config and arguments say of its provider. A project's config has no say in that, outside as here. */
export async function providerSettings(settings: Settings, args: string[], readsFiles: boolean): Promise<Table> {
  const layers = readsFiles ? await usersLayers(new SettingsFiles(), settings, args) : [];
  const tables = layers.map(({ table }) => table);
  for (const override of takeOption(args, CONFIG, (value) => PROVIDER_OVERRIDE.test(value)).values) {
    const toml = await formatOf("config.toml");
    const asText = `${override.slice(0, override.indexOf("="))} = ${JSON.stringify(valueOf(override))}`;
    tables.push(parseOrNothing(toml, Buffer.from(override)) ?? parseOrNothing(toml, Buffer.from(asText)) ?? {});
  }
  const config = tables.reduce((lower, upper) => merged(lower, upper, "replace"), {});
  if (!optionsIn(args).includes("--oss")) return config;
  const local = takeOption(args, ["--local-provider"]).values.at(-1) ?? config.oss_provider ?? "ollama";
  return { ...config, model_provider: local };
}

/** runcage has read these, and gives Codex a provider that leads there through the proxy. */
export function withoutProvider(args: string[]): string[] {
  return takeOption(args, CONFIG, (value) => PROVIDER_OVERRIDE.test(value)).rest;
}

/** The administrator's and the user's, from the lowest rank to the highest. */
async function usersLayers(files: SettingsFiles, settings: Settings, args: string[]): Promise<Layer[]> {
  const directory = codexDirectory(settings);
  const read = async (origin: string): Promise<Layer> => ({ table: await files.read(origin), origin });
  const users = await read(`${directory}/config.toml`);
  const layers = [await read("/etc/codex/config.toml"), users];

  const overridden = takeOption(args, CONFIG, (value) => /^\s*profile\s*=/.test(value)).values.map(valueOf);
  const profile = [users.table.profile, ...overridden, ...takeOption(args, ["-p", "--profile"]).values].at(-1);
  if (typeof profile === "string") {
    layers.push({ table: tableAt(users.table, "profiles", profile), origin: `its profile ${profile}` });
    layers.push(await read(`${directory}/${profile}.config.toml`));
  }
  return layers;
}

/** From the lowest rank to the highest. */
async function fileLayers(
  files: SettingsFiles,
  settings: Settings,
  args: string[],
  place: WorkPlace,
): Promise<Layer[]> {
  const layers = await usersLayers(files, settings, args);
  const inProject: Layer[] = [];
  for (const origin of codexProjectConfigs(place.workspace, place.cwd))
    inProject.push({ table: await files.read(origin), origin });
  // Trust may also have been given inside the cage, so a project can always narrow the mode.
  const isTrusted = tableAt(layers[1]?.table, "projects", place.workspace).trust_level === "trusted";
  return [...layers, ...inProject.filter(({ table }) => isTrusted || modeOf(table) === "read-only")];
}

function argumentLayers(args: string[]): Layer[] {
  const modes = [
    ...takeOption(args, CONFIG, (value) => MODE_OVERRIDE.test(value)).values.map(valueOf),
    ...optionsIn(args)
      .filter((word) => WRITING_FLAGS.includes(word))
      .map(() => "workspace-write"),
    ...takeOption(args, ["-s", "--sandbox"]).values,
  ];
  return modes.map((mode) => ({ table: { sandbox_mode: mode }, origin: "its arguments" }));
}

function optionsIn(args: string[]): string[] {
  return args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
}

/** Codex takes the value of `-c KEY=VALUE` with quotes or without. */
function valueOf(override: string): string {
  const value = override.slice(override.indexOf("=") + 1).trim();
  return value.replace(/^(["'])(.*)\1$/s, "$2");
}
