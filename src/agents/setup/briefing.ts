// What the model is told about its cage: a briefing at the start, and each refusal through a hook.
import { writeFileSync } from "node:fs";
import { listSome } from "../../core/base/lists.js";
import { fsPath } from "../../core/base/names.js";
import { shellWord } from "../../core/base/shell-word.js";
import { writtenHost } from "../../core/config/hosts.js";
import type { Plan } from "../../core/contract/plan.js";
import type { RunDirectories } from "../../core/contract/run.js";
import type { Settings } from "../../core/contract/settings.js";

const MOST_HOSTS = 40;

const MOST_TOLD = 10;

// All three agents read the same answer from a hook. It is sh and sed, since a cage may have neither Node nor Python.
const HOOK_SCRIPT = String.raw`# usage: hook.sh EVENT. Gives the model the briefing, or else the refusals that it has not been told of.
cat >/dev/null
if [ "$1" = SessionStart ]; then
  text=$(cat "$briefing")
else
  told=0
  [ -f "$count" ] && read -r told <"$count"
  case $told in '' | *[!0-9]*) told=0 ;; esac
  total=$(wc -l <"$RUNCAGE_DENIALS")
  [ "$total" -gt "$told" ] || exit 0
  echo "$total" >"$count"
  [ $((total - told)) -le ${MOST_TOLD} ] || told=$((total - ${MOST_TOLD}))
  text="runcage, the sandbox, has refused the following. The file in \$RUNCAGE_DENIALS has the whole list.
$(sed -n "$((told + 1)),$total p" "$RUNCAGE_DENIALS")"
fi
text=$(printf '%s\n' "$text" | LC_ALL=C sed 's/[\\"]/\\&/g; s/$/\\n/' | tr -d '\000-\037')
printf '{"hookSpecificOutput":{"hookEventName":"%s","additionalContext":"%s"}}\n' "$1" "$text"
`;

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

/** The same in every run, since it may be written into a HOME that several runs share. */
export function hookFor(event: string): { type: "command"; command: string } {
  return { type: "command", command: `/bin/sh "$RUNCAGE_HOOK" ${event}` };
}

/** Writes the hook where the run can only read it, and returns the variable that leads to it. */
export function writeHook({ sealed, tmp }: RunDirectories, briefingFile: string): Record<string, string> {
  const variables = `briefing=${shellWord(briefingFile)}\ncount=${shellWord(`${tmp}/.runcage-refusals-told`)}\n`;
  writeFileSync(fsPath(`${sealed}/hook.sh`), `PATH=/usr/bin:/bin:$PATH\n${variables}${HOOK_SCRIPT}`);
  return { RUNCAGE_HOOK: `${sealed}/hook.sh` };
}

function writable({ grants, holes }: Plan): string {
  const trees = grants.filter(({ access, own }) => access === "write" && !own).map(({ path }) => JSON.stringify(path));
  if (grants.some(({ rule, access }) => rule === "workspace" && access === "read"))
    return "The person has made this session read-only. You can write only in $TMPDIR and in $HOME, which is private, and files that hold secrets are closed.";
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
  const routes = git.map(({ url, push, gh }) => {
    const pushing = push.length > 0 ? `push to ${push.join(", ")}` : "not push";
    const hub = gh ? " gh can read, and open, edit and comment on its pull requests and issues, but not merge." : "";
    return ` git can fetch from ${url}, and ${pushing}.${hub}`;
  });
  if (network.mode === "open") return `The network is open.${routes.join("")}`;
  const hosts =
    network.mode === "allow" ? network.hosts.map((rule) => `${writtenHost(rule)}:${rule.ports.join("/")}`) : [];
  const exception = hosts.length > 0 ? `, but for these hosts: ${listSome(hosts, MOST_HOSTS)}` : "";
  return `The network is closed${exception}.${routes.join("")}`;
}
