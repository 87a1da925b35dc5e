import type { IncomingMessage } from "node:http";
import type { Duplex, Readable, Writable } from "node:stream";
import type { Warning } from "./errors.js";
import type { SnapshotProgress } from "./changes.js";
import type { Checkout } from "./checkout.js";
import type { CodexReply } from "./codex.js";
import type { Plan } from "./plan.js";
import type { Approve } from "./live.js";
import type { ExplainedDenial, Report } from "./report.js";
import type { LimitsConfig } from "./settings.js";

export interface CommandOptions {
  /** Ends the run with the outcome `cancelled`. */
  signal?: AbortSignal;
  /** Relative to the default: the cage's directory if that is in the workspace, else the workspace. */
  cwd?: string;
  /** Makes this checkout the run's workspace. Not in the `text` profile. */
  checkout?: Pick<Checkout, "id"> | undefined;
  /** With `checkout`: the report gets the digest of its patch after the run. That costs one `diff()`. */
  patchDigest?: boolean | undefined;
  /** Goes into the run's audit entry, to tie it to a job. Up to 200 characters. */
  label?: string | undefined;
  /** Added to the cage's environment. */
  env?: Record<string, string>;
  /** Override the config's limits for this run. */
  limits?: LimitsConfig;
  /** With `undo`, while a snapshot takes long. */
  onSnapshotProgress?: (progress: SnapshotProgress) => void;
  /** The cage has waited two seconds for another program, and waits on. */
  onWait?: ((message: string) => void) | undefined;
  /** Told, before the command starts, of what `undo` has no copy of. The report has the same warning. */
  onWarning?: ((warning: Warning) => void) | undefined;
  /** Told, just before the preset's own agent starts, what it gets. */
  onAgentStart?: ((start: AgentStart) => void) | undefined;
  /** Called while the run lasts, at the first refusal of each operation on each target. */
  onDenial?: (denial: ExplainedDenial) => unknown;
  /** Asked before a host or a port of this machine is refused. The connection waits for up to a minute. */
  approve?: Approve;
}

export interface RunOptions extends CommandOptions {
  input?: string | Uint8Array;
  /** Default `utf8`. */
  encoding?: BufferEncoding | "buffer";
}

/** What an agent is started with. */
export interface AgentStart {
  agent: string;
  /** What the proxy adds to its requests: the user's login, a key, or nothing. */
  credential: "login" | "key" | "none";
  /** The hosts that it can reach, its model's among them. */
  hosts: string[] | "open";
  /** The secret files in its workspace, from there. It reads a stand-in for each, or nothing. */
  hidden: string[];
}

export type RunResult<Output = string> = Report & { stdout: Output; stderr: Output; ok: boolean };

export type Stdio = "pipe" | "inherit" | "ignore" | number;

export interface SpawnOptions extends CommandOptions {
  /** Default `pipe`. */
  stdio?: Exclude<Stdio, number> | [Stdio, Stdio, Stdio];
  /** The command stopped itself on an inherited terminal, as editors do at Ctrl-Z. */
  onSuspend?: () => void;
}

export interface LiveRun {
  id: string;
  stdin: Writable | null;
  stdout: Readable | null;
  stderr: Readable | null;
  /** Resolves once every process has ended and the run's directories are gone. Output may still be unread. */
  result: Promise<Report>;
  /**
   * Resolves after `result`, once all output has been handed to its reader. Rejects with `OUTPUT_FAILED` if some could
   * not be written, and that showed too late for the report.
   */
  flushed: Promise<void>;
  /** Ends the run with the outcome `cancelled`. */
  stop(): Promise<Report>;
  /** For a SIGINT or SIGQUIT handler: like `stop`, unless the signal was a key on the command's own terminal. */
  interrupt(): void;
}

/** A key that the proxy puts on requests to one API. */
export interface Injection {
  baseUrl: string;
  /** Lower case. `authorization` carries `Bearer KEY`, any other header the bare key. */
  header: string;
  /** The word before the key, in any header. */
  scheme?: "bearer" | "basic" | "token";
  /** In upper case. Default: all. */
  methods?: string[];
  key: string;
  /** Set on each request beside the key, by lower-case name. */
  headers?: Record<string, string>;
  /** For a login: its token as it is now, asked for each request. If it throws, the client is told the message. */
  currentKey?: (() => Promise<string>) | undefined;
  /** Gives a stream through which the body of each reply passes. */
  watch?: ((reply: IncomingMessage) => Duplex) | undefined;
}

/** What the command is told instead of an injection's URL and key. */
export interface InjectedApi {
  baseUrl: string;
  placeholder: string;
  /** Has the proxy ask for another placeholder, as when runs share the file that holds it. */
  adopt(placeholder: string): void;
}

export interface RunDirectories {
  /** Holds the others, and is itself closed to the command. In `project` only `sealed` lies there. */
  root: string;
  workspace: string;
  home: string;
  tmp: string;
  /** Written by the supervisor, read-only for the command. */
  sealed: string;
}

/** The regular files that a run wrote in the user's workspace, as its snapshots show them. */
export type Written = Pick<CodexReply, "files" | "filesComplete">;

/** How an adapter shapes one run. Not part of the public API. */
export interface RunRequest extends SpawnOptions {
  argv: string[];
  /** Written to stdin, which is then closed. */
  input?: string | Uint8Array;
  /** Real paths to read and run besides the profile's. Holes still apply. */
  read?: string[];
  /** Programs to read and run though they lie in a closed directory of credentials. The rest of it stays closed. */
  installed?: string[];
  /** `network.allow` entries besides the config's. They turn `none` into an allowlist, and leave `open` as it is. */
  allowHosts?: string[];
  /** The command tries each `HOST:PORT` once as it starts, and does without. That refusal is harmless. */
  startUpHosts?: string[];
  injections?: Injection[];
  /** The `watch` of every injection, also of the config's. */
  watchReplies?: Injection["watch"];
  /** More writable directories to make in `root`, by name. */
  directories?: string[];
  /** A directory of runcage's own, by real path, that is the workspace and outlasts the run. */
  keptWorkspace?: string | undefined;
  /** With that or a checkout: HOME goes with the run, also in a profile that keeps one. */
  freshHome?: boolean;
  /** Asked once the workspace is known, also for `plan` and `explain`. It can only narrow the plan. */
  restrictions?(place: WorkPlace): Promise<Restrictions>;
  warnings?: Warning[];
  /** Called before those of the features, in this order. */
  hooks?: RequestHooks[];
}

/** The part of a feature's hooks that a request can have too. */
export interface RequestHooks {
  /** Called before the command starts. If it throws, nothing runs. */
  prepare?(command: CommandToPrepare): Promise<CommandChanges>;
  /** Called with the signed report, before the run's directories go. If it throws, the run's result rejects. */
  collect?(ended: EndedRun): Promise<void>;
}

export interface CommandToPrepare {
  readonly id: string;
  directories: RunDirectories;
  plan: Plan;
  cwd: string;
  /** The command's environment so far. */
  env: Record<string, string>;
  /** What stands in for the request's `injections`, in their order. */
  apis: InjectedApi[];
  /** Whether the cage would take a file with any of these names for a secret. */
  hasSecretName(names: string[]): Promise<boolean>;
}

export interface CommandChanges {
  /** They replace the arguments after `argv[0]`. */
  args?: string[] | undefined;
  /** Added to the environment, over what is there. */
  env?: Record<string, string>;
  warnings?: Warning[];
}

export interface EndedRun {
  directories: RunDirectories;
  report: Report;
  written: Written | undefined;
}

export type StartRun = (request: RunRequest) => Promise<LiveRun>;

/** Where a run works. */
export interface WorkPlace {
  workspace: string;
  cwd: string;
}

/** A pattern with the wildcards of `.gitignore`, which starts at the directory `base`. */
export interface PathPattern {
  base: string;
  pattern: string;
}

/** What an agent's own sandbox would have enforced. */
export interface Restrictions {
  /** Closed, less what `allowed` names. */
  denied: PathPattern[];
  allowed: PathPattern[];
  /** The run writes only to its HOME and its temporary directories. */
  readOnly: boolean;
  warnings: Warning[];
}
