import { closest } from "../base/suggest.js";
import type { HostRule } from "../contract/settings.js";
import type { HostGroups } from "./profile-schemas.js";
import { parseHostRule } from "./hosts.js";
import { readProfileData } from "../installation.js";

/** Reads one entry of `network.allow`: a host, or `@NAME` for a group of `profiles/host-groups.json`. */
export function parseHostEntry(entry: string): HostRule[] {
  const text = entry.trim().toLowerCase();
  // A server of this machine may listen on either address.
  if (/^localhost\.?(:|$)/.test(text)) return ["127.0.0.1", "::1"].map((host) => ({ ...parseHostRule(entry), host }));
  if (!text.startsWith("@")) return [parseHostRule(entry)];
  const groups = new Map(Object.entries(readProfileData<HostGroups>("host-groups")));
  const group = groups.get(text.slice(1));
  if (group) return group.hosts.map(parseHostRule);
  throw new Error(`${JSON.stringify(entry)} ${groupFault(text.slice(1), [...groups.keys()])}`);
}

function groupFault(name: string, known: string[]): string {
  if (/[\s,;]/.test(name)) return "has a space or a separator in it. Give each group an entry of its own.";
  const [, bare = ""] = /^(.*):\d+$/.exec(name) ?? [];
  if (known.includes(bare)) return `puts a port on a group. Write "@${bare}", or list the hosts with their ports.`;
  const meant = closest(name, known);
  const hint = meant ? `Did you mean "@${meant}"? ` : "";
  return `is no group of hosts. ${hint}The groups are ${known.map((each) => `@${each}`).join(", ")}.`;
}
