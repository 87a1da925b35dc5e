// Services of this machine, behind a Unix socket or a port on loopback. Each acts outside the cage, with its own rights.
import { isWithinAny } from "../base/paths.js";
import type { Warning } from "../contract/errors.js";
import type { Network } from "../contract/settings.js";
import type { Holes } from "./holes.js";
import type { Site } from "./site.js";

type Place = { site: Site; holes: Holes };

/** A kind of service that hands over the machine or its keys, and how its socket or port is known. */
interface Power {
  gives: string;
  paths: RegExp;
  /** They name the user's own, wherever it lies. */
  variables: string[];
  ports?: number[];
}

const POWERS: Power[] = [
  {
    gives: "a manager of containers or packages, which hands over the whole machine",
    paths: /\/(docker|podman|containerd|crio|buildkitd?|libvirt|lxd|incus|snapd)([.-][^/]*)?(\/[^/]+)?$/,
    variables: ["DOCKER_HOST", "CONTAINER_HOST"],
    ports: [2375, 2376],
  },
  {
    gives: "a message bus or the service manager, which starts any program outside the cage",
    paths: /\/(bus(_\d+)?|system_bus_socket|dbus-[^/]+|systemd\/(private|io\.systemd\.[^/]+))$/,
    variables: ["DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS"],
  },
  {
    gives: "the desktop, which hands over your screen and keyboard",
    paths: /\/(\.X11-unix\/[^/]+|wayland-\d+|sway-ipc\.[^/]+|hypr\/.+)$/,
    variables: ["SWAYSOCK", "I3SOCK"],
    ports: [6000, 6001],
  },
  {
    gives: "an agent that holds your keys, and uses them for whoever asks",
    paths: /\/(ssh-[^/]+\/agent\.\d+|[^/]*ssh[-_.]?(agent|auth)[^/]*|S\.gpg-agent[^/]*|(keyring|gcr|\.ssh)\/.+)$/,
    variables: ["SSH_AUTH_SOCK"],
  },
  {
    gives: "a terminal or an editor, which runs any command outside the cage",
    paths: /\/(tmux-\d+\/[^/]+|screen\/S-.+|vscode-[^/]+\.sock|emacs\d*\/server|nvim\.[^/]+)$/,
    variables: ["TMUX", "NVIM", "VSCODE_IPC_HOOK_CLI"],
  },
];

const FIRST_DISPLAY_PORT = 6000;
/** Where any cage's supervisor hears `runcage allow`. */
const CONTROL_SOCKET = /\/run-[\w-]+\/control$/;

/** What the socket at this real path is, if it hands over the machine or its keys. */
export function powerOfSocket({ site, holes }: Place, real: string): string | undefined {
  const isNamedBy = (variable: string): boolean => {
    const [path] = /\/(?!\/)[^,;]*/.exec(site.settings.hostEnv[variable] ?? "") ?? [];
    return path !== undefined && site.disk.trace(path).real === real;
  };
  const power = POWERS.find(({ paths, variables }) => paths.test(real) || variables.some(isNamedBy));
  if (power) return power.gives;
  return holes.around(real)?.rule === "credential" ? "in a place for credentials, and may hand them over" : undefined;
}

/** The same for a port on loopback. */
export function powerOfPort(hostEnv: Record<string, string>, port: number): string | undefined {
  // As `ssh -X` sets it.
  const [, display] = /^(?:localhost|127\.0\.0\.1):(\d+)/.exec(hostEnv.DISPLAY ?? "") ?? [];
  const usual = port === FIRST_DISPLAY_PORT + Number(display) ? FIRST_DISPLAY_PORT : port;
  return POWERS.find(({ ports }) => ports?.includes(usual))?.gives;
}

/** Why listing this path opens nothing at present, with the remedy. */
export function whyNotReachable({ site, holes }: Place, path: string): string | undefined {
  const { real, stats, links } = site.disk.trace(path);
  // probe socket-link-untrusted: undefined
  const link = links.find((each) => site.mayBeLeftByRun(each.path) || isInSharedPlace(each.path));
  if (link) return `goes through the symlink ${link.path}, which a run could have made. Name the real path.`;
  // probe control-socket-never-listed: false
  const isOwn =
    CONTROL_SOCKET.test(real) || isWithinAny(real, site.runAreas) || holes.around(real)?.rule === "other-cage";
  if (isOwn) return "belongs to runcage itself, and no setting opens it.";
  if (!stats) return "does not exist. Start its service, or correct the path.";
  return stats.isSocket() ? undefined : "is no socket. Name the socket itself, and not its directory.";
}

/** Whether a run could put another socket at this real path. */
export function isReplaceable(site: Site, real: string): boolean {
  return site.mayBeLeftByRun(real) || isInSharedPlace(real);
}

function isInSharedPlace(path: string): boolean {
  return isWithinAny(path, ["/tmp", "/dev/shm"]);
}

/** For listed sockets that open nothing, and for listed services that hand over too much. */
export function serviceWarnings(place: Place, sockets: string[], network: Network): Warning[] {
  const warnings: Warning[] = [];
  const warnOf = (service: string, power: string | undefined): void => {
    const message = `${service} is ${power}. While it is allowed, the cage does not hold.`;
    if (power) warnings.push({ code: "POWERFUL_SERVICE", message });
  };
  for (const path of sockets) {
    const fault = whyNotReachable(place, path);
    if (fault) warnings.push({ code: "NO_EFFECT", message: `allowSockets entry ${path} ${fault}` });
    warnOf(path, powerOfSocket(place, place.site.disk.trace(path).real));
  }
  const local = network.mode === "allow" ? network.hosts.filter(({ host }) => /^(127\.[\d.]+|::1)$/.test(host)) : [];
  for (const port of new Set(local.flatMap(({ ports }) => ports)))
    warnOf(`Port ${port} of this machine`, powerOfPort(place.site.settings.hostEnv, port));
  return warnings;
}
