// What a review says, and in which order. The limits keep its Markdown within a comment on a pull request.
import type { ExplainedDenial, HeldChange, Review, Warning } from "../../index.js";
import { ENDINGS, likelyCauses } from "../shared/causes.js";
import { shortPath } from "../shared/changes.js";
import { offersFor } from "../shared/grants.js";
import { counted } from "../shared/output.js";
import { changeSections } from "./changed.js";
import { firstOf, type Line, name, type Page, prose, type Row, type Section } from "./text.js";

const MOST = { planted: 20, held: 20, warnings: 10, refusals: 15, hosts: 15 };

const STATES: Record<Review["state"], string> = {
  live: "It is still running.",
  ended: "It has ended.",
  "not-started": "Its set-up failed, so the command never ran.",
  unrecorded: "Its end was not recorded.",
};

export function pageOf(review: Review): Page {
  const sections = [
    planted(review),
    held(review),
    warnings(review),
    ...changeSections(review),
    refusals(review),
    hosts(review),
    gaps(review),
  ];
  return {
    title: `Run ${review.id}`,
    facts: factsOf(review),
    sections: sections.filter(({ rows, notes = [] }) => rows.length + notes.length > 0),
  };
}

function factsOf(review: Review): Line[] {
  const { agent, command, label, workspace, startedAt } = review;
  const what: Line = [name(agent ?? command ?? "A command"), " in ", name(workspace)];
  if (label !== undefined) what.push(", labelled ", name(label));
  const began = startedAt ? `Started ${new Date(startedAt).toISOString().slice(0, 16).replace("T", " ")} UTC. ` : "";
  return [what, [began, endOf(review)], ...allClear(review)];
}

function endOf({ state, end }: Review): string {
  if (!end) return STATES[state];
  const seconds = end.durationMs / 1000;
  const after = seconds < 120 ? `after ${seconds.toFixed(1)} s` : `after ${Math.round(seconds / 60)} min`;
  if (end.outcome === "exited") return `Exited with ${end.exitCode} ${after}.`;
  return `Ended ${after}: ${end.outcome === "signaled" ? end.signal : end.outcome}. ${ENDINGS[end.outcome] ?? ""}`.trim();
}

/** Said only where it is known. */
function allClear({ state, planted, held, warnings, gaps }: Review): Line[] {
  const isInDoubt =
    gaps.some(({ part }) => part === "planted" || part === "warnings") ||
    warnings.some(({ code }) => code.startsWith("PLANTED_"));
  const isClear = state === "ended" && planted.length + held.length === 0 && !isInDoubt;
  return isClear ? [["No planted file was found, and no change is held."]] : [];
}

function planted({ planted, workspace }: Review): Section {
  const list = firstOf(planted, MOST.planted, ({ path, reason, exists }) => ({
    line: [name(shortPath(path, workspace)), exists ? "" : " (not there now)"],
    detail: [prose(reason)],
  }));
  return { title: "Planted: a tool outside the cage would run or obey these", isUrgent: true, ...list };
}

function held({ id, held, warnings, workspace }: Review): Section {
  const { rows, notes } = firstOf(held, MOST.held, (change) => ({
    line: [name(shortPath(change.path, workspace)), ` (${describeHeld(change)})`],
  }));
  const advice = warnings.find((warning) => isAboutHeld(warning, id));
  const accepting = `\`runcage accept ${id.slice(0, 8)}\` shows and installs them. With --discard it drops them.`;
  if (held.length > 0) notes.push([advice ? prose(advice.message) : accepting]);
  return { title: "Held: changes to protected files, which wait for you", isUrgent: true, rows, notes };
}

/** Another warning of that code tells of what an earlier run left held. */
function isAboutHeld({ code, message }: Warning, id: string): boolean {
  return code === "CHANGES_HELD" && message.includes(id);
}

export function describeHeld({ before, after, outdated }: HeldChange): string {
  if (outdated) return "the file has changed since, so this can only be dropped";
  if (!after) return "to be removed";
  return before ? "to be changed" : "to be added";
}

function warnings({ id, warnings }: Review): Section {
  const current = warnings.filter((warning) => !isAboutHeld(warning, id));
  const list = firstOf(current, MOST.warnings, ({ code, message }) => ({
    line: [name(code)],
    detail: [prose(message)],
  }));
  return { title: "Warnings", ...list };
}

function refusals({ id, denials }: Review): Section {
  // A held change has a section of its own.
  const all = denials.filter(({ rule }) => rule !== "held");
  const causes = likelyCauses(all);
  const { rows, notes } = firstOf(causes, MOST.refusals, refusalRow);
  const harmless = all.length - causes.length;
  if (harmless > 0)
    notes.push([
      `Not shown: ${counted(harmless, "try", "tries")} that programs do without. \`runcage denials\` lists all.`,
    ]);
  const canBeLifted = offersFor(causes).length > 0;
  const commands = `\`runcage allow ${id.slice(0, 8)} --save\` lets you pick what later runs may do.`;
  return { title: "Refused", rows, notes, ...(canBeLifted && { commands }) };
}

function refusalRow({ operation, target, rule, count, remedy, standIn }: ExplainedDenial): Row {
  const remarks = [rule, ...(count > 1 ? [`${count} times`] : []), ...(standIn ? ["read without its secrets"] : [])];
  return { line: [`${operation} `, name(target), ` (${remarks.join(", ")})`], detail: [prose(remedy.text)] };
}

function hosts({ connections, allowed }: Review): Section {
  const { rows, notes } = firstOf(connections, MOST.hosts, ({ target, count }) => ({
    line: [name(target), ` (${counted(count, "connection")})`],
  }));
  if (allowed.length > 0) notes.push(["Allowed while it ran: ", prose(allowed.join(", "))]);
  return { title: "Hosts reached", rows, notes };
}

function gaps({ gaps }: Review): Section {
  const rows = gaps.map(({ message, cause }) => ({ line: [message], ...(cause && { detail: [prose(cause)] }) }));
  return { title: "Not known", isUrgent: gaps.some(({ part }) => part === "planted"), rows };
}
