import { version } from "../index.js";
import { COMMANDS } from "./commands.js";
import { printFailure } from "./shared/failure.js";
import { type Command, UsageError } from "./shared/flags.js";
import { print, printTable, STDERR, STDOUT } from "./shared/output.js";

export function printHelp(name: string, { summary, usage, example, flags }: Command): number {
  print(STDOUT, `${summary}.`);
  print(STDOUT);
  print(STDOUT, ["Usage:   ", "bold"], `runcage ${name} ${usage}`);
  print(STDOUT, ["Example: ", "bold"], example);
  print(STDOUT);
  const rows = Object.entries(flags).map(([flag, { value = "", help }]) => [`--${flag} ${value}`.trim(), help]);
  printTable(STDOUT, rows, "  ");
  if (name === "run") {
    print(STDOUT);
    print(STDOUT, "Exits with the command's status, 128+n for a signal, 124 at a limit, 125 if the cage refused.");
  }
  return 0;
}

export function answerWithoutCommand(word: string, [topic = ""]: string[]): number {
  if (["--version", "-V", "-v", "version"].includes(word)) {
    print(STDOUT, version());
    return 0;
  }
  if (["--help", "-h", "help"].includes(word)) {
    const command = COMMANDS.get(topic);
    if (command) return printHelp(topic, command);
    printOverview(STDOUT);
    return 0;
  }
  if (word === "") {
    printOverview(STDERR);
  } else {
    const message = `${JSON.stringify(word)} is not a command. To cage a program: runcage run [OPTIONS] -- PROGRAM.`;
    printFailure(new UsageError(message, { word, known: [...COMMANDS.keys()] }), "", false);
  }
  // It may have been meant as `run`, whose other statuses are the command's.
  return 125;
}

function printOverview(descriptor: number): void {
  print(descriptor, "Runs a command so that it can do its work and nothing else.");
  print(descriptor);
  print(descriptor, ["Usage:   ", "bold"], "runcage COMMAND [OPTIONS]");
  print(descriptor, ["Example: ", "bold"], "runcage run -- npm test");
  print(descriptor);
  printTable(
    descriptor,
    [...COMMANDS].map(([name, { summary }]) => [name, summary]),
    "  ",
  );
  print(descriptor);
  print(descriptor, "runcage COMMAND --help lists a command's options.");
}
