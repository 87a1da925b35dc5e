import { expandHome, from, isWithinAny } from "../../../core/base/paths.js";
import type { Site } from "../../../core/policy/site.js";
import { withoutLogins } from "../../../core/secrets/patterns.js";
import { judgeSetting, NOWHERE, wordsOf } from "../../../core/secrets/settings.js";
import type { Filter } from "../formats/filter.js";
import { isProxySetting, matcher } from "../shared/keys.js";
import type { NamedPaths } from "../shared/named.js";
import type { InheritData, PackageManager } from "../shared/schema.js";

/** Where some settings come from. */
export interface Origin {
  /** For a warning: " in FILE", or nothing for a variable. */
  where: string;
  /** Undefined if a run could have written them. They then open nothing, and get no variable's value. */
  named: NamedPaths | undefined;
  /** What a relative path starts from, if that is not the current directory. */
  base?: string | undefined;
  /** Takes what does not apply inside, with its cause. */
  leftOut: string[];
}

const REFERENCE = /\$\{(?:env\.)?([\w.]+)(?::?-([^}]*))?\??\}/g;
const ADDRESS = /^(?:\w+\+)?https?:\/\//;
/** A place in these is an installation, which the tool only reads. */
const INSTALLATIONS = ["/usr/lib", "/usr/share", "/opt", "/nix/store"];

/** Lets every setting through, but credentials and what is only true outside the cage. */
export function settingsFilter(
  site: Site,
  data: InheritData,
  manager: Partial<PackageManager>,
  origin: Origin,
): Filter {
  const [isCredential, isSource, isPlace] = [
    matcher(manager.credentials),
    matcher(data.sources.keys),
    matcher(data.places.keys),
  ];
  const { homeRoot, hostEnv, network } = site.settings;
  const isCode = manager.format === "script";
  const tell = (key: string[], cause: string): void => {
    const shown = key.map((name) => (judgeSetting("", name).kind === "ordinary" ? withoutLogins(name) : "*"));
    origin.leftOut.push(`${shown.join(".")}${origin.where} ${cause}`);
  };

  const withPaths = (key: string[], value: string): string | undefined => {
    const words = wordsOf(key.join("."));
    const absolute = expandHome(value, homeRoot);
    const relative = origin.base && value.includes("/") && site.disk.trace(from(origin.base, absolute));
    const path = relative && relative.stats && !absolute.startsWith("/") ? relative.real : absolute;
    const { real, stats } = path.startsWith("/") ? site.disk.trace(path) : { real: "", stats: undefined };
    const isForeign = real && !stats?.isFile() && !isWithinAny(real, [...site.trees, ...INSTALLATIONS]);
    if (isForeign && isPlace(words) && !isSource(words)) return undefined;
    const listed = isSource(words) ? path.split(/[\s,]+/).map((each) => expandHome(each, homeRoot)) : [];
    const addressed = [...value.matchAll(/\bfile:(?:\/\/)?(\/[^\s,|]*)/g)].map(([, each = ""]) => each);
    for (const each of new Set([path, ...listed, ...addressed].filter((one) => one.startsWith("/")))) {
      const fault = origin.named?.add(each, isSource(words) || addressed.includes(each));
      if (fault) tell(key, fault);
    }
    return stats ? path : value;
  };

  return {
    skips(key) {
      // The cage's own proxy is the only way out.
      const isProxy = network.mode !== "open" && !/[:/]/.test(key.join("")) && isProxyKey(key);
      return isProxy || isCredential(wordsOf(key.join(".")));
    },
    value(key, written) {
      // npm puts a registry's address before the name.
      const name = (key.at(-1) ?? "").replace(/^.*:(?=.)/s, "");
      // A login may be a variable, and a variable may hold a login.
      const text = isCode ? written : filledIn(withoutLogins(written), origin.named ? hostEnv : {}, homeRoot);
      // probe inherit-settings-judged: ({ kind: "ordinary", value: text })
      const verdict = judgeSetting(name, text);
      if (verdict.kind === "credential") return undefined;
      const lacks = !isCode && [...text.matchAll(REFERENCE)].some(([, variable = ""]) => hostEnv[variable]);
      if (verdict.kind === "ordinary" && !lacks) return withPaths(key, verdict.value);
      const value = lacks ? nowhereFor(name, text) : verdict.value;
      tell(
        key,
        value
          ? "may have a credential in its address, so it is replaced by one that cannot be reached"
          : "may hold a credential",
      );
      return value;
    },
  };
}

/** Not a mirror, a scope or a source that the user has called so. */
function isProxyKey(key: string[]): boolean {
  const isNamedByUser = key.slice(0, -1).some((name) => /source|registr|scope|channel|index|profile/i.test(name));
  return !isNamedByUser && isProxySetting(wordsOf(key.at(-1) ?? ""));
}

function nowhereFor(name: string, text: string): string | undefined {
  return ADDRESS.test(text) || /registry|index|url/i.test(name) ? NOWHERE : undefined;
}

/** Many tools fill in `${NAME}`, from an environment that the run does not have. Only what is plainly no credential is. */
function filledIn(text: string, env: Record<string, string>, homeRoot: string): string {
  return text.replace(REFERENCE, (whole: string, name: string) => {
    const value = name === "HOME" || name === "user.home" ? homeRoot : env[name];
    if (!value || judgeSetting(name, value).kind === "credential") return whole;
    const isPlain = /^(?:https?:\/\/|\/|(?:true|false)$)/.test(value) || /HOST|DOMAIN|PORT|URL|REGISTRY/i.test(name);
    return isPlain ? value : whole;
  });
}
