// git prints and stores a URL as `insteadOf` leaves it, so a rewrite to the proxy would end up in merge messages. The
// turn is taken one step later instead, by the programs that git starts to reach a URL. They run in the cage.
import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { shellWord } from "../../core/base/shell-word.js";
import { withoutEnding } from "../../core/config/git-url.js";
import { CageError } from "../../core/contract/errors.js";
import type { Forges } from "../../core/net/proxy/forges.js";
import { Refusal } from "../../core/net/target.js";
import { findCommand } from "../../core/policy/toolchains.js";
import type { PlannedRun } from "../../core/run/feature.js";

const WEB_HELPERS = ["git-remote-http", "git-remote-https"];
const ENDINGS = ["", "/", ".git", ".git/"];
const PROGRAM = { mode: 0o755 };

/** Writes those programs where the run can only read, and gives the variables that make git use them. */
export async function placeTransports(run: PlannedRun, forges: Forges, port: number): Promise<Record<string, string>> {
  const directory = `${run.directories.sealed}/git-core`;
  const web: string[] = [];
  const ssh: string[] = [];
  for (const { localPath, ways } of forges.repositories) {
    for (const [program, { remote }] of [
      ["git-upload-pack", ways.fetch] as const,
      ["git-receive-pack", ways.push] as const,
    ]) {
      if (remote.transport === "http") {
        web.push(
          caseOf(
            (ending) => withoutEnding(remote.url) + ending,
            `url=${shellWord(`http://127.0.0.1:${port}${localPath}`)}`,
          ),
        );
      } else {
        const call = (ending: string): string =>
          `${remote.port ?? ""} ${remote.destination} ${program} '${withoutEnding(remote.path)}${ending}'`;
        ssh.push(caseOf(call, `path=${shellWord(`${localPath}/${program}`)}`));
      }
    }
  }
  mkdirSync(directory);
  const env: Record<string, string> = {};
  if (web.length > 0) {
    placeWebHelpers(directory, run.env.GIT_EXEC_PATH ?? (await execPathOf(run, forges)), web);
    env.GIT_EXEC_PATH = directory;
  }
  if (ssh.length > 0) {
    const stream = `${run.directories.sealed}/git-stream.cjs`;
    const script = `${run.directories.sealed}/ssh`;
    writeFileSync(stream, streamScript(port, forges.header));
    writeFileSync(script, sshScript(ssh, stream, run.env.GIT_SSH_COMMAND), PROGRAM);
    // It outranks a repository's own core.sshCommand. By its name, git takes it for OpenSSH.
    env.GIT_SSH_COMMAND = shellWord(script);
  }
  return env;
}

function caseOf(spelling: (ending: string) => string, action: string): string {
  return `${ENDINGS.map((ending) => shellWord(spelling(ending))).join(" | ")}) ${action} ;;`;
}

/** That of the git on the run's PATH, unless a run could have written that git. */
async function execPathOf({ policy, spec }: PlannedRun, { programs }: Forges): Promise<string> {
  const found = findCommand(policy.site, "git", spec.searchPath, "/");
  const git = found && !programs.isLeftByRuns(found) ? found : "git";
  const printed = await programs.output("git", [git, "--exec-path"]).catch((error: unknown) => {
    throw error instanceof Refusal ? new CageError("GIT_FAILED", `The git setting needs git. ${error.message}`) : error;
  });
  if (printed?.startsWith("/")) return printed.replace(/\n$/, "");
  throw new CageError("GIT_FAILED", "The git setting needs git, and `git --exec-path` failed outside the cage.");
}

/** git looks for its helpers in one directory before PATH, so that one gets a link to each of the others. */
function placeWebHelpers(directory: string, original: string, cases: string[]): void {
  for (const name of readdirSync(original)) {
    if (!WEB_HELPERS.includes(name)) symlinkSync(`${original}/${name}`, `${directory}/${name}`);
  }
  for (const name of WEB_HELPERS) {
    const helper = shellWord(`${original}/${name}`);
    const script = `#!/bin/sh
# A login in the URL does not make it another repository.
rest=\${2#*://}
case \${rest%%/*} in *@*) rest=\${rest#*@} ;; esac
case \${2%%://*}://$rest in
${[...new Set(cases)].join("\n")}
*) exec ${helper} "$@" ;;
esac
exec ${helper} "$1" "$url"
`;
    writeFileSync(`${directory}/${name}`, script, PROGRAM);
  }
}

/** Any other repository is left to the ssh that git would have used. */
function sshScript(cases: string[], stream: string, original = ""): string {
  return `#!/bin/sh
port= host= last= command=${shellWord(original)}
for word; do
  case $last in -p | -P) port=$word ;; esac
  host=$last last=$word
done
case "$port $host $last" in
${cases.join("\n")}
*)
  [ -n "$command" ] || command=$(git config core.sshCommand) || exec "\${GIT_SSH:-ssh}" "$@"
  exec sh -c "$command"' "$@"' ssh "$@" ;;
esac
unset NODE_OPTIONS NODE_USE_ENV_PROXY NODE_EXTRA_CA_CERTS
exec ${shellWord(process.execPath)} ${shellWord(stream)} "$path"
`;
}

/** Joins git's two pipes to the proxy. A shell could not close one direction alone. */
function streamScript(port: number, header: string): string {
  return `const socket = require("node:net").connect({ host: "127.0.0.1", port: ${port}, noDelay: true });
const lines = [\`CONNECT \${process.argv[2]} HTTP/1.1\`, ${JSON.stringify(header)}, \`git-protocol: \${process.env.GIT_PROTOCOL}\`];
socket.write(\`\${lines.join("\\r\\n")}\\r\\n\\r\\n\`);
process.stdin.pipe(socket).pipe(process.stdout);
process.stdout.on("error", () => process.exit(1));
socket.on("error", () => (process.exitCode = 255)).on("close", () => process.stdin.destroy());
`;
}
