import { wildcardPattern } from "../../../core/base/wildcards.js";
import type { Site } from "../../../core/policy/site.js";
import { isCredentialName, withoutLogins } from "../../../core/secrets/patterns.js";
import { showsCredential, urlMayHoldCredential } from "../shared/credentials.js";
import { loadFormat, parseOrNothing, type Format } from "../formats/format.js";
import { merged, picked, type Table } from "../formats/table.js";
import { generalFault, type RegistrySources } from "./sources.js";
import type { PackageManager } from "../shared/schema.js";

/** What one package manager gets of the user's settings. */
export interface CarriedRegistries {
  /** For the manager's file in the run's HOME; empty if there is nothing to say. */
  text: string;
  appendable: boolean;
  variables: Record<string, string>;
  /** The mappings that do not apply inside, each with its cause. */
  leftOut: string[];
}

/** Takes the place of an address that cannot be carried. Without any, the tool would ask the public registry. */
const NOWHERE = "https://left-out-by-runcage.invalid/";
const ADDRESS = /https?:\/\/[^\s,|]+/gi;

export async function carryRegistries(
  site: Site,
  { manager, files, variables }: RegistrySources,
): Promise<CarriedRegistries> {
  const format = await loadFormat(manager.format);
  const isMapping = wildcardPattern(manager.mappings);
  const isCarried = carriedKeys(manager);
  const leftOut: string[] = [];
  const clean = (text: string, where: string): string => {
    // A login may be a variable, and a variable may hold a login.
    const plain = withoutLogins(expanded(withoutLogins(text), site.settings.hostEnv));
    const isUsable = (address: string): boolean => !urlMayHoldCredential(address) && !address.includes("${");
    const usable = plain.replace(ADDRESS, (address) => (isUsable(address) ? address : NOWHERE));
    const cleaned = usable.includes("${") || showsCredential(usable) ? NOWHERE : usable;
    if (cleaned !== plain) leftOut.push(`${where} may have a credential in its address, so it leads nowhere`);
    return cleaned;
  };

  let table: Table | undefined;
  for (const { path, fault } of files) {
    const all = readSettings(site, format, path);
    if (!all) leftOut.push(`${path} could not be understood`);
    else if (fault && picked(all, (key) => isMapping.test(key))) leftOut.push(`${path} ${fault}`);
    if (!all || fault) continue;
    const kept = picked(
      all,
      (key) => isCarried.test(key),
      (text, key) => clean(text, `${key} in ${path}`),
    );
    if (kept) table = merged(table ?? {}, kept, "replace");
  }

  const fault = generalFault(site);
  if (fault) leftOut.push(...variables.map(([name]) => `${name} ${fault}`));
  const passed = Object.fromEntries(fault ? [] : variables.map(([name, value]) => [name, clean(value, name)]));
  const { appendable } = format;
  if (manager.copy) return { text: table ? format.print(table) : "", appendable, variables: passed, leftOut };
  return { text: "", appendable, variables: { ...(table as Record<string, string>), ...passed }, leftOut };
}

/** Whether the file says more than is carried, credentials aside. */
export async function hasOtherSettings(site: Site, manager: PackageManager, path: string): Promise<boolean> {
  const all = readSettings(site, await loadFormat(manager.format), path);
  const isCarried = carriedKeys(manager);
  return !all || picked(all, (key) => !isCarried.test(key) && !isCredentialName(key, "possible")) !== undefined;
}

function carriedKeys({ mappings, options = [] }: PackageManager): RegExp {
  return wildcardPattern([...mappings, ...options]);
}

function readSettings({ disk }: Site, format: Format, path: string): Table | undefined {
  const text = disk.text(path);
  return text === undefined ? undefined : parseOrNothing(format, Buffer.from(text));
}

/** npm and Yarn fill in `${NAME}`, from an environment that the run does not have. */
function expanded(text: string, env: Record<string, string>): string {
  return text.replace(/\$\{(\w+)(?::?-([^}]*))?\}/g, (whole: string, name: string, fallback?: string) => {
    const value = env[name] || fallback;
    const isPlace = /^https?:\/\//.test(value ?? "") || /HOST|DOMAIN|PORT|URL|REGISTRY/i.test(name);
    return value && isPlace && !isCredentialName(name, "possible") ? value : whole;
  });
}
