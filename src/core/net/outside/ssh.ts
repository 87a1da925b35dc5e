import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { nameOf } from "../../base/paths.js";
import { printable } from "../../base/printable.js";
import { shellWord } from "../../base/shell-word.js";
import type { Remote } from "../../config/git-url.js";
import { replaceCredentials } from "../../secrets/patterns.js";
import { Refusal } from "../target.js";
import { settingIn, type OwnConfig } from "./git-config.js";
import type { OwnPrograms } from "./programs.js";
import { ignoredNote } from "./web-login.js";

/** They run outside the cage, where none of the run's limits holds. */
const MOST_AT_ONCE = 16;
const MOST_QUOTED = 300;
const VARIANTS = ["ssh", "plink", "putty", "tortoiseplink", "simple"];

/** The user's own ssh to one repository, picked and called as their git would. */
export class OwnSsh {
  readonly #remote: Remote;
  readonly #config: OwnConfig;
  readonly #programs: OwnPrograms;
  /** A command line for the shell. */
  readonly #command: string;
  #variant: string | undefined;
  #running = 0;

  constructor(remote: Remote, config: OwnConfig, hostEnv: Record<string, string>, programs: OwnPrograms) {
    this.#remote = remote;
    this.#config = config;
    this.#programs = programs;
    this.#command =
      hostEnv.GIT_SSH_COMMAND || settingIn(config, "core.sshcommand") || shellWord(hostEnv.GIT_SSH || "ssh");
    const program = nameOf(this.#command.trim().split(/\s/)[0] ?? "").replace(/["']/g, "");
    const stated = hostEnv.GIT_SSH_VARIANT ?? settingIn(config, "ssh.variant");
    this.#variant = [stated, program].find((name) => VARIANTS.includes(name ?? ""));
  }

  /** Starts `git-upload-pack` or `git-receive-pack` on the forge. */
  async start(
    service: string,
    protocol: string | undefined,
    signal: AbortSignal,
  ): Promise<ChildProcessWithoutNullStreams> {
    if (this.#running >= MOST_AT_ONCE)
      throw new Refusal(503, `Only ${MOST_AT_ONCE} connections over ssh are made at once.`);
    signal.throwIfAborted();
    this.#running++;
    signal.addEventListener("abort", () => {
      this.#running--;
    });
    this.#variant ??= (await this.#settings()) === undefined ? "simple" : "ssh";
    const { destination, path } = this.#remote;
    // The path has been checked to hold no quote.
    const argv = this.#argv([...this.#options(this.#variant), destination, `${service} '${path}'`]);
    return this.#programs.start(argv, protocol ? { GIT_PROTOCOL: protocol } : {}, signal);
  }

  /** The server's own name, where the URL has an alias from the user's ssh config. */
  async hostName(): Promise<string> {
    return /^hostname (\S+)$/m.exec((await this.#settings()) ?? "")?.[1] ?? this.#remote.host;
  }

  /** One line on a connection that brought no answer, from what ssh printed on stderr. */
  failure(said: string): Refusal {
    const lines = said.split(/[\r\n]+/).filter((line) => /\w/.test(line));
    const search = { token: "likely", url: "likely", argument: "likely", login: "likely" } as const;
    const last = replaceCredentials(lines.slice(-2).join(" "), search, () => "***");
    const cause = printable(last.slice(-MOST_QUOTED)) || "it ended without an answer";
    const remedy =
      "It cannot ask for a passphrase or about a host key, so the user can check that `git fetch` works outside the cage without a question.";
    return new Refusal(
      502,
      `The user's ssh did not reach ${this.#remote.url} (${cause}).${ignoredNote(this.#config)} ${remedy}`,
    );
  }

  /** Only OpenSSH understands `-G`, with which it prints its settings and connects nowhere. */
  #settings(): Promise<string | undefined> {
    const argv = this.#argv(["-G", ...this.#options("ssh"), this.#remote.destination]);
    return this.#programs.output("The user's ssh", argv);
  }

  #options(variant: string): string[] {
    const { port, url } = this.#remote;
    if (variant === "simple" && port)
      throw new Refusal(502, `The user's ssh command takes no port, and ${url} has one. The user can set ssh.variant.`);
    const portOption = port ? [variant === "ssh" ? "-p" : "-P", String(port)] : [];
    if (variant === "ssh") return ["-o", "BatchMode=yes", "-o", "SendEnv=GIT_PROTOCOL", ...portOption];
    return variant === "simple" ? [] : ["-batch", ...portOption];
  }

  #argv(args: string[]): string[] {
    this.#programs.vet("The user's ssh command", this.#command);
    return ["/bin/sh", "-c", `${this.#command} "$@"`, "ssh", ...args];
  }
}
