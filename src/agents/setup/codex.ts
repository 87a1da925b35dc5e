import { sha256 } from "../../core/base/digest.js";
import { readWithoutLinks } from "../../core/fs/read.js";
import { MOST_FILE_BYTES } from "../../features/inherit/agents/collect.js";
import { formatOf, parseOrNothing, type Format } from "../../features/inherit/formats/format.js";
import { tableAt, type Table } from "../../features/inherit/formats/table.js";
import { CONFIG, withoutProvider, withoutSandboxMode } from "../restrictions/codex.js";
import { takeOption } from "../shared/arguments.js";
import { codexProjectConfigs } from "../shared/users-files.js";
import { hookFor } from "./briefing.js";
import { isReadable, type AgentSetup, type Arguments, type SetupContext } from "./context.js";

const INSTRUCTIONS = /^\s*developer_instructions\s*=/;
/** One argument may have 128 KiB. */
const MOST_ARGUMENT_BYTES = 120 * 1024;

/** Its context cannot go without the directory and the date that it also gives. */
const CORRECTION =
  "Where your environment context calls the file system unrestricted, it speaks only of Codex's own sandbox, which runcage replaces.";

export const CODEX_SETUP: AgentSetup = { compose };

async function compose(context: SetupContext, { preset, caller: all }: Arguments): Promise<string[]> {
  const written = withoutProvider(all);
  if (context.briefing === undefined) return [...preset, ...written];
  const caller = withoutSandboxMode(written);
  const toml = await formatOf("config.toml");
  const given = takeOption(caller, CONFIG, (value) => INSTRUCTIONS.test(value));
  // `-c` replaces the instructions of every config file, so the ones that would have held go in with the briefing.
  const layers = [
    ...configFiles(context, toml, caller),
    ...given.values.map((value) => givenInstructions(toml, value)),
  ];
  const users = layers.map((layer) => layer.developer_instructions).findLast((text) => typeof text === "string");
  const instructions = toml
    .print({ developer_instructions: [users ?? [], context.briefing, CORRECTION].flat().join("\n\n") })
    .trim();
  if (Buffer.byteLength(instructions) > MOST_ARGUMENT_BYTES) {
    context.collection().omit("runcage's lines about the cage", "developer_instructions is too long to add to");
    return [...preset, ...hookArguments(), ...caller];
  }
  return [...preset, "-c", instructions, ...hookArguments(), ...given.rest];
}

/** From the lowest rank to the highest. */
function configFiles({ home, plan, cwd }: SetupContext, toml: Format, args: string[]): Table[] {
  const profiles = takeOption(args, ["-p", "--profile"], (name) => /^[\w.-]+$/.test(name)).values.slice(-1);
  const inHome = ["config.toml", ...profiles.map((name) => `${name}.config.toml`)].map(
    (name) => parseOrNothing(toml, home.read(`.codex/${name}`)?.bytes) ?? {},
  );
  const isTrusted = tableAt(inHome[0], "projects", plan.workspace).trust_level === "trusted";
  const files = isTrusted ? codexProjectConfigs(plan.workspace, cwd) : [];
  const read = (file: string): Table => parseOrNothing(toml, readWithoutLinks(file, MOST_FILE_BYTES)) ?? {};
  return [read("/etc/codex/config.toml"), ...inHome, ...files.filter((file) => isReadable(plan, file)).map(read)];
}

/** Codex takes a value that is not TOML as text. */
function givenInstructions(toml: Format, option: string): Table {
  return parseOrNothing(toml, Buffer.from(option)) ?? { developer_instructions: option.replace(INSTRUCTIONS, "") };
}

/** Codex runs a hook only with its digest on record. The flag that skips the check would trust a run's own hooks too. */
function hookArguments(): string[] {
  const { type, command } = hookFor("PostToolUse");
  const timeout = 30;
  // The digest is of Codex's normal form, with its keys in order.
  const digest = sha256(
    JSON.stringify({ event_name: "post_tool_use", hooks: [{ async: false, command, timeout, type }] }),
  );
  const hook = `{ type = "${type}", command = ${JSON.stringify(command)}, timeout = ${timeout} }`;
  const state = `{ "/<session-flags>/config.toml:post_tool_use:0:0" = { enabled = true, trusted_hash = "sha256:${digest}" } }`;
  return ["-c", `hooks.PostToolUse=[{ hooks = [${hook}] }]`, "-c", `hooks.state=${state}`];
}
