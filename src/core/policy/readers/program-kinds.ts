// How well-known programs treat their arguments. Each pattern is for a program's whole name, or a whole option.

/** Runs the command that follows its own options and `operands` more words. `valued` options take the next word. */
export interface Wrapper {
  name: RegExp;
  valued?: RegExp;
  operands?: number;
}

/** Runs its first operand. An option in `loads` names more code; after one in `inline` there is no script. */
export interface Interpreter {
  name: RegExp;
  loads?: RegExp;
  inline?: RegExp;
}

export const WRAPPERS: Wrapper[] = [
  { name: /^(nohup|setsid|chronic|cronic|run-one|busybox|dbus-run-session|systemd-inhibit|exec)$/ },
  { name: /^nice$/, valued: /^(-n|--adjustment)$/ },
  { name: /^ionice$/, valued: /^(-[cn]|--class|--classdata)$/ },
  { name: /^env$/, valued: /^(-[uC]|--unset|--chdir)$/ },
  { name: /^flock$/, valued: /^(-[a-z]*[wE]|--wait|--timeout|--conflict-exit-code)$/, operands: 1 },
  { name: /^timeout$/, valued: /^(-[ks]|--kill-after|--signal)$/, operands: 1 },
  { name: /^(chrt|taskset)$/, operands: 1 },
  { name: /^time$/, valued: /^(-[fo]|--format|--output)$/ },
  { name: /^stdbuf$/, valued: /^-[ioe]$/ },
  { name: /^(sudo|doas)$/, valued: /^(-[ug]|--user|--group)$/ },
  { name: /^xargs$/, valued: /^-[adEILnPs]$/ },
  { name: /^systemd-(cat|run)$/, valued: /^(-[tpuE]|--identifier|--priority|--property|--unit)$/ },
];

export const SHELLS = /^(ba|da|z|k|mk|a|c|tc|fi)?sh$/;

export const INTERPRETERS: Interpreter[] = [
  { name: SHELLS, loads: /^--(rcfile|init-file)$/ },
  { name: /^(python|pypy)[\d.]*$/, inline: /^-[A-Za-z]*[cm]$/ },
  {
    name: /^(node|nodejs|bun|deno|tsx|ts-node)$/,
    loads: /^(-r|--require|--import|--loader|--env-file)$/,
    inline: /^(-[ep]|--eval|--print)$/,
  },
  { name: /^(perl|ruby|lua|luajit|Rscript|julia|tclsh|expect|pwsh)[\d.]*$/, inline: /^-[a-z]*[eE]$/ },
  { name: /^php[\d.]*$/, inline: /^-r$/ },
  { name: /^java$/, loads: /^(-cp|-classpath|--class-path)$/ },
];

/** Runs the file after `-f`; its operands are data. */
export const FILTERS = /^([gmn]?awk|sed)$/;

/** Runs what the project in its directory defines. */
export const PROJECT_TOOLS =
  /^(g?make|just|task|rake|npm|npx|pnpm|yarn|cargo|go|uv|poetry|pipenv|bundle|composer|mvn|gradle|tox|pytest|docker-compose)$/;
export const PROJECT_DIRECTORY = /^(-C|--directory|--prefix|--cwd|--dir|--project)$/;
export const PROJECT_FILE = /^(-f|--file|--makefile|--justfile|--manifest-path)$/;
export const MAKEFILES = ["GNUmakefile", "makefile", "Makefile"];

/** Copies, lists or changes files, and runs none, even if it is given a program. */
export const FILE_TOOLS = new Set(
  `tar zip 7z gzip bzip2 xz zstd rsync scp rclone restic borg duplicity cp mv rm ln install mkdir touch chmod chown chgrp
   find ls du stat test [ [[ cat head tail tee grep diff cmp wc md5sum sha256sum echo printf logger git curl wget`.split(
    /\s+/,
  ),
);
