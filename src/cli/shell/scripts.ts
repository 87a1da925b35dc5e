// What `runcage shell` prints. `runcage` is the words that start this installation.
import { shellWord } from "../../core/base/shell-word.js";

/** A person who types one of these names gets it caged. So does a pasted `claude --resume ID`. */
const AGENTS = ["claude", "codex", "gemini"];

export const SCRIPTS: ReadonlyMap<string, (runcage: string[]) => string> = new Map([
  ["bash", forBash],
  ["zsh", forZsh],
  ["fish", forFish],
]);

function forBash(words: string[]): string {
  const runcage = words.map(shellWord).join(" ");
  return `${AGENTS.map((agent) => caged(agent, runcage, `\${BASH_ALIASES[${agent}]-${agent}}`)).join("")}
function _runcage_complete {
  mapfile -t COMPREPLY < <(${runcage} --complete "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _runcage_complete runcage
`;
}

function forZsh(words: string[]): string {
  const runcage = words.map(shellWord).join(" ");
  return `${AGENTS.map((agent) => caged(agent, runcage, `\${aliases[${agent}]-${agent}}`)).join("")}
function _runcage_complete {
  local -a found
  found=(\${(f)"$(${runcage} --complete "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit -i }
compdef _runcage_complete runcage
`;
}

/** An alias outranks a function. One that only adds flags leads to the function, and any other would pass it by. */
function caged(agent: string, runcage: string, alias: string): string {
  return `case "${alias} " in
  "${agent} "*) ;;
  *) unalias ${agent}; echo "runcage: your alias ${agent} would run uncaged, so this shell does without it." >&2 ;;
esac
function ${agent} { ${runcage} run --agent ${agent} -- ${agent} "$@"; }
`;
}

/** An alias is a function there, which these replace. */
function forFish(words: string[]): string {
  const runcage = words.map((word) => `'${word.replaceAll(/['\\]/g, "\\$&")}'`).join(" ");
  const functions = AGENTS.map(
    (agent) => `function ${agent}; ${runcage} run --agent ${agent} -- ${agent} $argv; end\n`,
  );
  return `${functions.join("")}
function __runcage_complete
  set -l last (commandline -ct)
  ${runcage} --complete (commandline -opc)[2..] "$last" 2>/dev/null; or __fish_complete_path "$last"
end
complete -c runcage -f -a '(__runcage_complete)'
`;
}
