import { from, parentOf } from "../../../core/base/paths.js";
import { readBounded } from "../../../core/fs/read.js";
import type { Holes } from "../../../core/policy/holes.js";
import type { Site } from "../../../core/policy/site.js";
import { filterTable, type Filter } from "../formats/filter.js";
import { loadFormat, type Format } from "../formats/format.js";
import { filterScript } from "../formats/script.js";
import { isEmpty, isTable, merged, type Table } from "../formats/table.js";
import type { NamedPaths } from "../shared/named.js";
import type { InheritData, PackageManager } from "../shared/schema.js";
import { isDeeperInProject, whyNotCopied, type RegistrySources, type SettingsFile } from "./sources.js";
import { settingsFilter, type Origin } from "./values.js";

/** What the package managers get of the user's settings. */
export interface Carried {
  /** By their path in the run's HOME. */
  files: Map<string, string>;
  variables: Record<string, string>;
  /** The variables that name one of `files`. */
  pointers: Record<string, string>;
  /** The settings that do not apply inside, each with its cause. */
  leftOut: string[];
}

export interface Context {
  site: Site;
  holes: Holes;
  data: InheritData;
  named: NamedPaths;
}

const MOST_BYTES = 1 << 20;
const MOST_INCLUDES = 32;

export async function carryRegistries(context: Context, all: RegistrySources[]): Promise<Carried> {
  const carried: Carried = { files: new Map(), variables: {}, pointers: {}, leftOut: [] };
  for (const { manager, files, variables } of all) {
    const format = await tableFormatOf(manager);
    const tables = new Map<string, Table>();
    for (const file of files) {
      const settings = await carryFile(context, manager, file, carried.leftOut);
      if (typeof settings === "string") carried.files.set(file.copy, settings);
      else tables.set(file.copy, merged(tables.get(file.copy) ?? {}, settings, "replace"));
      if (file.variable && !manager.asVariables) carried.pointers[file.variable] = file.copy;
    }
    for (const [copy, table] of tables) {
      if (manager.asVariables) Object.assign(carried.variables, table);
      else if (format && !isEmpty(table)) carried.files.set(copy, format.print(table));
    }
    Object.assign(carried.variables, carryVariables(context, variables, manager.credentials ?? [], carried.leftOut));
  }
  return carried;
}

export function carryVariables(
  { site, data, named }: Context,
  variables: [string, string][],
  credentials: string[],
  leftOut: string[],
): Record<string, string> {
  const filter = settingsFilter(site, data, { credentials }, { where: "", named, leftOut });
  return filterTable(Object.fromEntries(variables), filter) as Record<string, string>;
}

/** Undefined for a syntax that is no table of settings. */
export async function tableFormatOf({ format }: PackageManager): Promise<Format | undefined> {
  return format === "xml" || format === "script" ? undefined : loadFormat(format);
}

/** A file that cannot come along may have kept the tool from the public registry, so one that leads nowhere takes its place. */
async function carryFile(
  context: Context,
  manager: PackageManager,
  file: SettingsFile,
  leftOut: string[],
): Promise<Table | string> {
  const { site, holes, data } = context;
  const { path } = file;
  const { real, stats } = site.disk.trace(path);
  if (!stats?.isFile()) return {};
  const format = await tableFormatOf(manager);
  const isDeeper = isDeeperInProject(site, manager, file);
  let fault = isDeeper ? "is closed" : whyNotCopied(site, holes, path);
  const origin: Origin = {
    where: ` in ${path}`,
    named: fault || site.isWritableByRuns(real) ? undefined : context.named,
    base: manager.relativeTo && `${parentOf(path)}/${manager.relativeTo}`,
    leftOut: fault ? [] : leftOut,
  };
  const filter = settingsFilter(site, data, manager, origin);
  try {
    const settings = format
      ? filterTable(readTable(context, manager, format, path, []), filter)
      : await filterText(manager, readText(real), filter);
    // Nothing is lost with a file of credentials alone.
    if (!fault || (isTable(settings) && isEmpty(settings))) return settings;
  } catch {
    // A parser's message may quote the file.
    fault ??= "could not be understood";
  }
  const closes = manager.closed !== undefined && !isDeeper;
  leftOut.push(`${path} ${fault}${closes ? ", so its package manager is given no registry" : ""}`);
  // probe inherit-fails-closed: ""
  const closed = closes ? (manager.closed ?? "") : "";
  return format ? format.parse(Buffer.from(closed)) : closed;
}

/** With the files that it includes, which rank below it. */
function readTable(context: Context, manager: PackageManager, format: Format, path: string, seen: string[]): Table {
  const { site, holes } = context;
  const { real } = site.disk.trace(path);
  const { [manager.includes ?? ""]: includes = [], ...own } = format.parse(Buffer.from(readText(real)));
  const tables = [includes].flat().map((include): Table => {
    const file = from(parentOf(path), String(isTable(include) ? include.path : include));
    const target = site.disk.trace(file);
    if (isTable(include) && include.optional && !target.stats) return {};
    seen.push(file);
    const isUsable = site.trustedTrace(path) && !whyNotCopied(site, holes, file) && !holes.isClosed(target.real);
    if (!isUsable || seen.length > MOST_INCLUDES) throw new Error("an included file cannot come along");
    return readTable(context, manager, format, file, seen);
  });
  return [...tables, own].reduce((lower, upper) => merged(lower, upper), {});
}

async function filterText({ format }: PackageManager, text: string, filter: Filter): Promise<string> {
  if (format === "script") return filterScript(text, filter);
  const { filterXml } = await import("../formats/xml.js");
  return filterXml(text, filter);
}

/** The decoder drops a byte order mark. */
function readText(real: string): string {
  const bytes = readBounded(real, MOST_BYTES);
  if (!bytes) throw new Error("it is too large, or cannot be read");
  return new TextDecoder(bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8").decode(bytes);
}
