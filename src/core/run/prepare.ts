import type { Warning } from "../contract/errors.js";
import type { WriteRecordRequest } from "../helper/plan-message.js";
import { TOPICS, type Answerers, type Asker, type Reply, type Topic } from "../helper/questions.js";
import type { FeatureAnswerers, PlannedRun, Prepared } from "./feature.js";

/** What all the hooks together made of a command. */
export interface Preparation {
  argv: string[];
  env: Record<string, string>;
  answerers: Answerers;
  standInPaths: string[];
  onNewSecrets(paths: string[]): void;
  writeRecord: WriteRecordRequest | undefined;
  warnings: Warning[];
}

/** Calls each `prepare` hook in turn. Each sees the environment as those before it left it. */
export async function prepareAll(run: PlannedRun): Promise<Preparation> {
  let { env } = run;
  let { argv } = run.spec;
  let writeRecord: WriteRecordRequest | undefined;
  const answerers: FeatureAnswerers[] = [];
  const standInPaths: string[] = [];
  const warnings: Warning[] = [];
  const all: Prepared[] = [];
  for (const hooks of run.hooks) {
    const prepared = await hooks.prepare?.({ ...run, env });
    if (!prepared) continue;
    all.push(prepared);
    env = { ...env, ...prepared.env };
    if (prepared.args) argv = [argv[0] as string, ...prepared.args];
    answerers.push(prepared.answerers ?? {});
    standInPaths.push(...(prepared.standInPaths ?? []));
    if (writeRecord && prepared.writeRecord) throw new Error("Two hooks asked for the run's one record of its writes.");
    writeRecord ??= prepared.writeRecord;
    warnings.push(...(prepared.warnings ?? []));
  }
  const onNewSecrets = (paths: string[]): void => all.forEach((prepared) => prepared.onNewSecrets?.(paths));
  return { argv, env, answerers: firstAnswers(answerers), standInPaths, onNewSecrets, writeRecord, warnings };
}

function firstAnswers(all: FeatureAnswerers[]): Answerers {
  const answer = async (topic: Topic, subject: never, asker: Asker): Promise<Reply> => {
    for (const answerers of all) {
      const reply = await answerers[topic]?.(subject, asker);
      if (reply) return reply;
    }
    return { allowed: false };
  };
  const topics = Object.keys(TOPICS) as Topic[];
  return Object.fromEntries(
    topics.map((topic) => [topic, (subject: never, asker: Asker) => answer(topic, subject, asker)]),
  );
}
