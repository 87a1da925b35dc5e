import { readFileSync } from "node:fs";

/** A command's parent is the broker, whose parent is the keeper. A run cannot read that itself. */
export function keeperOf(broker) {
  return Number(statusOf(broker, "PPid"));
}

export function statusOf(pid, field) {
  return new RegExp(`^${field}:\\s+(.*)$`, "m").exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1];
}
