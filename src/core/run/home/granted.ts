import { isBelow, isWithinAny } from "../../base/paths.js";
import type { Grant } from "../../contract/plan.js";
import type { Site } from "../../policy/site.js";
import type { Link } from "./links.js";

/** A link for each grant beneath the home root. */
export function grantedLinks(site: Site, grants: Grant[]): Link[] {
  const { settings, disk } = site;
  // A tool writes into its own cache, so its ecosystem says which parts of the user's are linked.
  const linked = grants.filter(({ own, rule }) => !own && rule !== "download-cache");
  // A tool's directory is often a link into a repository of dotfiles, and a grant has the real path.
  const spelt = [...settings.read, ...settings.writeAllowlist].map((path) => ({ path, real: disk.trace(path).real }));
  return linked.flatMap((grant) => {
    const spellings = [grant.path, ...spelt.filter(({ real }) => real === grant.path).map(({ path }) => path)];
    const places = new Set(spellings.flatMap((path) => placesInHome(site, path)));
    return [...places].map((path) => ({ path, target: grant.path, ...mannerOf(grant) }));
  });
}

/** Where a tool in the cage looks for what it finds at this path outside. The run has no variable that moves a place. */
export function placesInHome({ settings: { homeRoot, hostEnv }, data }: Site, path: string): string[] {
  const moved = Object.entries(data.credentials.relocations.variables).flatMap(([variable, usual]) => {
    const directory = hostEnv[variable]?.replace(/\/+$/, "");
    return directory?.startsWith("/") && isWithinAny(path, [directory]) ? usual + path.slice(directory.length) : [];
  });
  return [...(isBelow(path, homeRoot) ? [path.slice(homeRoot.length).replace(/^\//, "")] : []), ...moved];
}

function mannerOf({ access, rule }: Grant): Pick<Link, "byEntry" | "displaces"> {
  if (access === "write") return { displaces: "all" };
  // A run installs programs of its own beside the user's, as into ~/.cargo/bin.
  return rule === "toolchain" ? { byEntry: true } : { displaces: "files" };
}
