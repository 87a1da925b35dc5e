import { wildcardPattern } from "../../../core/base/wildcards.js";
import type { Site } from "../../../core/policy/site.js";
import { isCredentialName, withoutLogins } from "../../../core/secrets/patterns.js";
import { showsCredential, urlMayHoldCredential } from "../shared/credentials.js";
import { INI, NPMRC, YAML, YARNRC } from "../formats/lines.js";
import { TOML } from "../formats/toml.js";
import { merged, newTree, picked, type Format, type Tree } from "../formats/tree.js";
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

const FORMATS: Record<PackageManager["format"], Format> = {
  npmrc: NPMRC,
  yarnrc: YARNRC,
  yaml: YAML,
  ini: INI,
  toml: TOML,
};
/** Takes the place of an address that cannot be carried. Without any, the tool would ask the public registry. */
const NOWHERE = "https://left-out-by-runcage.invalid/";
const ADDRESS = /https?:\/\/[^\s,|]+/gi;

export function carryRegistries(site: Site, { manager, files, variables }: RegistrySources): CarriedRegistries {
  const format = FORMATS[manager.format];
  const isMapping = wildcardPattern(manager.mappings);
  const isCarried = carriedKeys(manager);
  const leftOut: string[] = [];
  const clean = (text: string, where: string): string => {
    // A login may be a variable, and a variable may hold a login.
    const plain = withoutLogins(expanded(withoutLogins(text), site.settings.hostEnv));
    // probe inherit-registry-addresses: true
    const isUsable = (address: string): boolean => !urlMayHoldCredential(address) && !address.includes("${");
    const usable = plain.replace(ADDRESS, (address) => (isUsable(address) ? address : NOWHERE));
    const cleaned = usable.includes("${") || showsCredential(usable) ? NOWHERE : usable;
    if (cleaned !== plain) leftOut.push(`${where} may have a credential in its address, so it leads nowhere`);
    return cleaned;
  };

  let tree: Tree | undefined;
  for (const { path, fault } of files) {
    const all = parsed(format, site.disk.text(path));
    if (!all) leftOut.push(`${path} could not be understood`);
    else if (fault && picked(all, (key) => isMapping.test(key), String)) leftOut.push(`${path} ${fault}`);
    if (!all || fault) continue;
    const kept = picked(
      all,
      (key) => isCarried.test(key),
      (text, key) => clean(text, `${key} in ${path}`),
    );
    if (kept) tree = merged(tree ?? newTree(), kept);
  }

  const fault = generalFault(site);
  if (fault) leftOut.push(...variables.map(([name]) => `${name} ${fault}`));
  const passed = Object.fromEntries(fault ? [] : variables.map(([name, value]) => [name, clean(value, name)]));
  const { appendable } = format;
  if (manager.copy) return { text: tree ? format.print(tree) : "", appendable, variables: passed, leftOut };
  return { text: "", appendable, variables: { ...(tree as Record<string, string>), ...passed }, leftOut };
}

/** Whether the file says more than is carried, credentials aside. */
export function hasOtherSettings({ disk }: Site, manager: PackageManager, path: string): boolean {
  const all = parsed(FORMATS[manager.format], disk.text(path));
  const isCarried = carriedKeys(manager);
  return !all || picked(all, (key) => !isCarried.test(key) && !isCredentialName(key, "possible"), String) !== undefined;
}

function carriedKeys({ mappings, options = [] }: PackageManager): RegExp {
  return wildcardPattern([...mappings, ...options]);
}

function parsed(format: Format, text: string | undefined): Tree | undefined {
  try {
    return text === undefined ? undefined : format.parse(text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n"));
  } catch {
    return undefined;
  }
}

/** npm and Yarn fill in `${NAME}`, from an environment that the run does not have. */
function expanded(text: string, env: Record<string, string>): string {
  return text.replace(/\$\{(\w+)(?::?-([^}]*))?\}/g, (whole: string, name: string, fallback?: string) => {
    const value = env[name] || fallback;
    const isPlace = /^https?:\/\//.test(value ?? "") || /HOST|DOMAIN|PORT|URL|REGISTRY/i.test(name);
    return value && isPlace && !isCredentialName(name, "possible") ? value : whole;
  });
}
