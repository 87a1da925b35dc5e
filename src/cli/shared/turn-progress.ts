import { isatty } from "node:tty";
import type { TurnEvent } from "../../index.js";
import { print, STDERR } from "./output.js";

const WIDEST = 120;

/** On a terminal, a line for each thing that the agent does. Elsewhere nothing. */
export function turnPrinter(agent: string): ((event: TurnEvent) => void) | undefined {
  if (!isatty(STDERR)) return undefined;
  const show = (text: string): void => print(STDERR, [`${agent}: ${shorten(text)}`, "dim"]);
  // A message waits for the next tool, as the last one is the answer and is printed whole.
  let said: string | undefined;
  return (event) => {
    if (event.type === "started") show("working");
    if (event.type === "message") said = event.text;
    if (event.type === "notice") show(event.text);
    if (event.type === "tool-ended" && !event.ok) show("that failed");
    if (event.type !== "tool-started") return;
    if (said) show(said);
    said = undefined;
    show(event.tool === "shell" ? `$ ${event.input}` : `${event.tool} ${event.input}`);
  };
}

function shorten(text: string): string {
  const line = text
    .trim()
    .slice(0, 2 * WIDEST)
    .replace(/\s+/g, " ");
  return line.length > WIDEST ? `${line.slice(0, WIDEST)}…` : line;
}
