import { planMessage, type Launch } from "./plan-message.js";
import type { Message, Outgoing } from "./wire.js";

/** What the broker's own code says of one path. */
export interface Judgement {
  /** The rule that refuses reading; undefined if the run may. */
  reading: string | undefined;
  /** The same for writing the file, or making it and its directories. */
  writing: string | undefined;
  /** The last name is one that secrets have. */
  secretName: boolean;
}

/** `native/broker/explain.h` describes the paths. */
export function judgeRequest(launch: Launch, paths: string[], withoutBroker: boolean): Outgoing[] {
  return [["judge", { withoutBroker }], ...paths.map((text): Outgoing => ["path", { text }]), ...planMessage(launch)];
}

export function readJudgements({ records }: Message): Judgement[] {
  return records.map(({ fields }) => ({
    reading: fields.reading || undefined,
    writing: fields.writing || undefined,
    secretName: fields.secretName === "1",
  }));
}
