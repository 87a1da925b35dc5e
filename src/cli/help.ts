import { version } from "../index.js";
import { COMMANDS, GROUPS } from "./commands.js";
import { printFailure } from "./shared/failure.js";
import { type Command, UsageError } from "./shared/flags.js";
import { print, printTable, STDERR, STDOUT } from "./shared/output.js";

const FLAG_WIDTH = 24;
const COMMAND_WIDTH = 12;

export function printHelp(name: string, { summary, usage, example, flags }: Command): number {
  print(STDOUT, `${summary}.`);
  print(STDOUT);
  print(STDOUT, ["Usage:   ", "bold"], `runcage ${name} ${usage}`);
  print(STDOUT, ["Example: ", "bold"], example);
  const entries = Object.entries(flags);
  for (const heading of new Set([undefined, ...entries.map(([, { group }]) => group)])) {
    const rows = entries
      .filter(([, { group }]) => group === heading)
      .map(([flag, { value = "", help }]) => [`--${flag} ${value}`.trim().padEnd(FLAG_WIDTH), help]);
    print(STDOUT);
    if (heading) print(STDOUT, [heading, "bold"]);
    printTable(STDOUT, rows, "  ");
  }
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
  print(descriptor, "Lets a coding agent, or any command, work freely in one project and nowhere else.");
  print(descriptor);
  print(descriptor, ["Usage:   ", "bold"], "runcage COMMAND [OPTIONS]");
  print(descriptor, ["Example: ", "bold"], "runcage run -- npm test");
  for (const [heading, commands] of GROUPS) {
    print(descriptor);
    print(descriptor, [heading, "bold"]);
    const rows = Object.entries(commands).map(([name, { summary }]) => [name.padEnd(COMMAND_WIDTH), summary]);
    printTable(descriptor, rows, "  ");
  }
  print(descriptor);
  print(descriptor, "runcage COMMAND --help lists a command's options.");
}
