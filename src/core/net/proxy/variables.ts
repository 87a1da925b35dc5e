// The variables that lead a command to its run's proxy. Loopback is exempt, so that the run reaches its own servers.
import { readStart } from "../../fs/read.js";

const LOOPBACK = ["localhost", "127.0.0.1", "::1"];
/** Python and wget know no ranges, so the addresses that tests and hosts files favour are spelt out too. */
const MORE_LOOPBACK = ["0.0.0.0", ".localhost", "127.0.0.0/8", "127.0.0.2", "127.0.0.3", "127.0.1.1"];
/** A hosts file that blocks advertisers has thousands. */
const MOST_NAMES = 32;
const HOSTS_BYTES = 16_384;

export function proxyVariables(port: number, token: string): Record<string, string> {
  return { ...inBothCases(port, token, LOOPBACK), NODE_USE_ENV_PROXY: "1" };
}

/**
 * For a run whose network is closed, and which should differ as little as can be from one without a proxy. Node is not
 * told to follow them: it would start more slowly, and some releases print a warning.
 */
export function standbyVariables(port: number, token: string): Record<string, string> {
  return inBothCases(port, token, [...new Set([...LOOPBACK, ...MORE_LOOPBACK, ...loopbackNames("/etc/hosts")])]);
}

/** Such as the machine's own, at which many programs look for the servers that they have started. */
export function loopbackNames(hostsFile: string): string[] {
  const text = readStart(hostsFile, HOSTS_BYTES)?.toString("latin1") ?? "";
  const lines = [...text.matchAll(/^[ \t]*(?:127\.[\d.]+|::1)[ \t]+([^#\n]*)/gm)];
  const names = lines.flatMap(([, list = ""]) => list.split(/\s+/));
  return names.filter((name) => /^\w[\w.-]*$/.test(name)).slice(0, MOST_NAMES);
}

/** Programs disagree on the case. */
function inBothCases(port: number, token: string, exempt: string[]): Record<string, string> {
  const url = `http://runcage:${token}@127.0.0.1:${port}`;
  const upper = { HTTPS_PROXY: url, HTTP_PROXY: url, ALL_PROXY: url, NO_PROXY: exempt.join(",") };
  const lower = Object.entries(upper).map(([name, value]): [string, string] => [name.toLowerCase(), value]);
  return { ...upper, ...Object.fromEntries(lower) };
}
