import { readWithoutLinks } from "../fs/read.js";
import { brokerDigest, DIGEST_LIMIT } from "../helper/digest.js";
import type { Questioned, Reply } from "../helper/questions.js";
import type { Policy } from "../policy/policy.js";

/** `changed` is no verdict: the path no longer holds what the broker saw, and the broker will ask again. */
type Finding = "ordinary" | "secret" | "changed";

/** The supervisor's side of secrets that arrive during a run. It puts what the broker has seen before the judge. */
export class Arrivals {
  readonly #told = new Set<string>();

  constructor(
    private readonly policy: Pick<Policy, "judge">,
    private readonly onNewSecrets: (paths: string[]) => void,
  ) {}

  /** Yes if all of the files are ordinary. */
  readonly answer = async (files: Questioned[]): Promise<Reply> => {
    const findings = await Promise.all(files.map((file) => this.#examine(file)));
    const secrets = files.filter((_, at) => findings[at] === "secret").map(({ path }) => path);
    const untold = secrets.filter((path) => !this.#told.has(path));
    for (const path of untold) this.#told.add(path);
    if (untold.length > 0) this.onNewSecrets(untold);
    return { allowed: findings.every((finding) => finding === "ordinary") };
  };

  readonly noteWritten = (path: string, digest: string): void => {
    const bytes = readWithoutLinks(path, DIGEST_LIMIT);
    // The user may have filled the file in since the run closed it.
    // probe written-bytes-confirmed: bytes !== undefined
    if (bytes && brokerDigest(bytes) === digest) this.policy.judge.noteWritten(path, bytes);
  };

  async #examine({ path, flags, digest }: Questioned): Promise<Finding> {
    const bytes = digest === "0" ? undefined : readWithoutLinks(path, DIGEST_LIMIT);
    // A run can make a path lead elsewhere for a moment, so the judge gets the very bytes that the broker saw.
    // probe judged-bytes-confirmed: false
    if (bytes && brokerDigest(bytes) !== digest) return "changed";
    const { kind } = await this.policy.judge.verdict(path, flags, { bytes });
    return kind === "ordinary" ? "ordinary" : "secret";
  }
}
