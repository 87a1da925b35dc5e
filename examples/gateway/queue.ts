export const QUEUE = "tasks";
export const connection = { url: process.env.REDIS_URL ?? "redis://127.0.0.1:6379" };

export interface Task {
  prompt: string;
  /** The name of a repository in the workers' `REPOS`. A job names no path, agent or limit. */
  repo: string;
  ref?: string;
  /** Set by a worker: what its attempt uses, so that the next can clear up if it dies. */
  attempt?: { checkout: string; conversation: string };
}

export interface Result {
  answer: string;
  /** A patch need not be UTF-8. */
  patchBase64: string;
  /** The commit that the patch applies to. */
  baseCommit: string;
  tokens: number;
}
