import { writeFileSync } from "node:fs";
import { fsPath } from "../../core/base/names.js";
import type { RunDirectories } from "../../core/contract/run.js";

const MOST_TOLD = 10;

// All three agents read the same answer from a hook. It is sh and sed, since a cage may have neither Node nor Python.
const SCRIPT = String.raw`# usage: hook.sh EVENT. Gives the model the briefing, or else the refusals that it has not been told of.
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

/** The same in every run, since it may be written into a HOME that several runs share. */
export function hookFor(event: string): { type: "command"; command: string } {
  return { type: "command", command: `/bin/sh "$RUNCAGE_HOOK" ${event}` };
}

/** Writes the hook where the run can only read it, and returns the variable that leads to it. */
export function writeHook({ sealed, tmp }: RunDirectories, briefingFile: string): Record<string, string> {
  const variables = `briefing=${quoted(briefingFile)}\ncount=${quoted(`${tmp}/.runcage-refusals-told`)}\n`;
  writeFileSync(fsPath(`${sealed}/hook.sh`), `PATH=/usr/bin:/bin:$PATH\n${variables}${SCRIPT}`);
  return { RUNCAGE_HOOK: `${sealed}/hook.sh` };
}

function quoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
