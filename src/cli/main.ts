// First, since it hides the values of --env from other processes.
import { COMMAND_LINE } from "./shared/arguments.js";
import { COMMANDS } from "./commands.js";
import { parseFlags, UsageError } from "./shared/flags.js";

void main(COMMAND_LINE).then((status) => process.exit(status));

async function main([name = "", ...args]: string[]): Promise<number> {
  const command = COMMANDS.get(name);
  if (!command) {
    const { answerWithoutCommand } = await import("./help.js");
    return answerWithoutCommand(name, args);
  }
  try {
    const { flags, operands } = parseFlags(args, command);
    if (flags.help) {
      const { printHelp } = await import("./help.js");
      return printHelp(name, command);
    }
    const [least, most] = command.operands;
    if (operands.length < least) throw new UsageError(`Something is missing: runcage ${name} ${command.usage}`);
    if (operands.length > most) {
      throw new UsageError(`${JSON.stringify(operands[most])} is not expected: runcage ${name} ${command.usage}`);
    }
    const loaded = await command.load();
    return await loaded.main(flags, operands);
  } catch (error) {
    const { printFailure } = await import("./shared/failure.js");
    printFailure(error, name, "json" in command.flags && args.includes("--json"));
    return name === "run" ? 125 : 1;
  }
}
