import type { Plan } from "../../core/contract/plan.js";
import type { HostRule, Settings } from "../../core/contract/settings.js";

const MOST_HOSTS = 40;

/** What the model is told about this run's cage. It names nothing that differs between like runs, so prompts stay cached. */
export function briefingFor(plan: Plan, { traits }: Settings): string {
  const lines = [
    "You run inside runcage, a sandbox that the kernel enforces on you and on every command that you start. No flag, escalation or sudo lifts it.",
    writable(plan),
    network(plan),
    'A refusal usually shows as "Permission denied", or as HTTP 403 from the proxy. The file that $RUNCAGE_DENIALS names lists those that runcage saw, each with its cause and remedy.',
    traits.unattended
      ? "Do not work around a refusal. If the task needs what was refused, say so in your answer, with the remedy."
      : "Do not work around a refusal. If the task needs what was refused, ask the person to run `runcage allow` with the remedy's options in another terminal; you cannot run it yourself. A host or a port then works at once, so try again. A path works from the next start.",
  ];
  return lines.join("\n");
}

function writable({ grants, holes }: Plan): string {
  const trees = grants.filter(({ access, own }) => access === "write" && !own).map(({ path }) => JSON.stringify(path));
  const isFresh = grants.some(({ rule, own }) => rule === "workspace" && own);
  const places = [...(isFresh ? ["the directory that you start in"] : []), ...trees];
  const protects = holes.some(({ kind }) => kind === "protected");
  return [
    `You can write in ${places.join(", ")}, $TMPDIR and $HOME, which is private and not the person's real home.`,
    "Most other places are read-only or closed, and files that hold secrets are closed everywhere.",
    ...(protects ? ["Some files that tools outside would run or obey may be read-only even where you can write."] : []),
  ].join(" ");
}

function network({ network, git }: Plan): string {
  const routes = git.map(({ url, push }) => {
    const pushing = push.length > 0 ? `push to ${push.join(", ")}` : "not push";
    return ` git can fetch from ${url}, and ${pushing}.`;
  });
  if (network.mode === "open") return `The network is open.${routes.join("")}`;
  const hosts = network.mode === "allow" ? network.hosts.flatMap(spell) : [];
  const named = hosts.length > MOST_HOSTS ? [...hosts.slice(0, MOST_HOSTS), "and more"] : hosts;
  const exception =
    hosts.length > 0 ? `, but for these hosts, through the proxy in $HTTPS_PROXY: ${named.join(", ")}` : "";
  return `The network is closed${exception}.${routes.join("")}`;
}

function spell({ host, kind, ports }: HostRule): string[] {
  const name = host.includes(":") ? `[${host}]` : host;
  return [`${kind === "subdomains" ? "*." : ""}${name}:${ports.join("/")}`];
}
