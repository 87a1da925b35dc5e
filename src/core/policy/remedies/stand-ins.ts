import type { ExplainedDenial } from "../../contract/report.js";

/** What became of a read that could have had a stand-in. */
export type StandInOutcome = keyof typeof OUTCOMES;

// None offers a flag: the only one that lifts the refusal would hand over the secret.
const OUTCOMES = {
  dotenv: {
    served: true,
    text: "It is a secret, so the run got a stand-in. If a value is missing, name it in the config's dotenv.keep, or give one in dotenv.set.",
  },
  copied: {
    served: false,
    text: "It is a secret, and GNU cp skips its stand-in as replaced. All other files are copied. Copy with tar instead: `tar c . | tar x -C DIR`.",
  },
  "git-include": {
    served: true,
    text: "git's config includes it and the run may not read it, so git got an empty file.",
  },
  registries: {
    served: true,
    text: "The run has its registries in a copy without tokens, so the package manager got an empty file here.",
  },
  "asked-by-git": {
    served: false,
    text: "It is a secret, and git gets no stand-in, which it could store. If git failed on it, leave it out: `git stash -u`, not `-a`; `git add` without `-f`.",
  },
  tracked: {
    served: false,
    text: "git tracks it and it is not as committed, so it is closed and has no stand-in. Move its secrets to an ignored file, such as .env.local.",
  },
};

export function withStandIn(denial: ExplainedDenial, outcome: StandInOutcome | undefined): ExplainedDenial {
  if (!outcome || denial.operation !== "read") return denial;
  const { served, text } = OUTCOMES[outcome];
  return { ...denial, remedy: { text, flags: [] }, ...(served && { standIn: true }) };
}
