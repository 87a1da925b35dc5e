// First, since it hides the values of --env from other processes.
import { COMMAND_LINE } from "./shared/arguments.js";
import { COMMANDS } from "./commands.js";
import { openEvents } from "./shared/events.js";
import { type Flags, outputFlags, parseFlags, UsageError } from "./shared/flags.js";

void main(COMMAND_LINE).then((status) => process.exit(status));

async function main([name = "", ...args]: string[]): Promise<number> {
  // What the scripts of `runcage shell` call at each Tab.
  if (name === "--complete") {
    const { printCompletions } = await import("./completion.js");
    return printCompletions(args);
  }
  const command = COMMANDS.get(name);
  if (!command) {
    const { answerWithoutCommand } = await import("./help.js");
    return answerWithoutCommand(name, args);
  }
  let understood: Flags | undefined;
  try {
    const { flags, operands } = parseFlags(args, command);
    understood = flags;
    if (flags.help) {
      const { printHelp } = await import("./help.js");
      return printHelp(name, command);
    }
    await openEvents(flags);
    const [least, most] = command.operands;
    if (operands.length < least) throw new UsageError(`Something is missing: runcage ${name} ${command.usage}`);
    if (operands.length > most) {
      throw new UsageError(`${JSON.stringify(operands[most])} is not expected: runcage ${name} ${command.usage}`);
    }
    const loaded = await command.load();
    return await loaded.main(flags, operands);
  } catch (error) {
    const { printFailure } = await import("./shared/failure.js");
    const flags = understood ?? outputFlags(args, command);
    // The first fault is the one to tell.
    if (!understood) await openEvents(flags).catch(() => undefined);
    printFailure(error, name, Boolean(flags.json));
    return name === "run" ? 125 : 1;
  }
}
