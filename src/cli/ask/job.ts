import { messageOf } from "../../core/base/errors.js";
import type { JobIds } from "../../core/contract/jobs.js";
import type { AgentName, Cage, Checkout, Conversation } from "../../index.js";
import { absolute } from "../shared/arguments.js";
import { UsageError, type Flags } from "../shared/flags.js";
import { print, STDERR } from "../shared/output.js";
import type { Task } from "./task.js";

/** The conversation and the checkout of one `ask`. What it makes is temporary, so that it goes even after a kill. */
export class Job {
  conversation: Conversation | undefined;
  /** Set if this command is to deliver its patch. */
  checkout: Checkout | undefined;
  /** The ids of what outlasts this command. */
  readonly ids: JobIds = {};
  readonly #task: Task;

  constructor(task: Task) {
    this.#task = task;
  }

  async open(cage: Cage, agent: string | undefined): Promise<Conversation> {
    const { flags, earlier, patchFile } = this.#task;
    this.conversation = earlier
      ? await cage.conversation({ id: earlier })
      : await this.#start(cage, agent as AgentName);
    const { id, checkout } = this.conversation;
    if (flags.conversation) this.ids.conversation = id;
    if (flags.conversation ?? flags.checkout) this.ids.checkout = checkout?.id;
    if (earlier) refuseOtherTerms(flags, this.conversation);
    if (flags.conversation) await this.checkout?.keep();
    if (patchFile && !checkout) throw new UsageError("--patch has no meaning, since the conversation has no checkout");
    if (patchFile && checkout) this.checkout ??= await cage.checkout(checkout);
    return this.conversation;
  }

  /** For a checkout whose files are the only copy of the work. */
  async keepCheckout(): Promise<void> {
    this.ids.checkout = this.checkout?.id;
    await this.checkout?.keep().catch(warnOfLeftover);
  }

  /** Removes what does not last. */
  async close(): Promise<void> {
    if (!this.ids.conversation) await this.conversation?.dispose().catch(warnOfLeftover);
    if (!this.ids.checkout) await this.checkout?.dispose().catch(warnOfLeftover);
  }

  async #start(cage: Cage, agent: AgentName): Promise<Conversation> {
    const { flags, systemPrompt } = this.#task;
    const repo = flags.repo?.at(-1);
    const id = flags.checkout?.at(-1);
    if (repo) this.checkout = await cage.checkout({ repo: absolute(repo), ref: flags.ref?.at(-1), temporary: true });
    return cage.conversation({
      agent,
      checkout: id === undefined ? this.checkout : { id },
      model: flags.model?.at(-1),
      label: flags.label?.at(-1),
      systemPrompt,
      temporary: !flags.conversation,
    });
  }
}

/** A gateway may pass the same options in every turn, so only a different value is refused. */
function refuseOtherTerms(flags: Flags, { agent, model, checkout }: Conversation): void {
  for (const [name, value] of Object.entries({ agent, model, checkout: checkout?.id })) {
    const typed = flags[name]?.at(-1);
    if (typed === undefined || typed === value) continue;
    const started = value === undefined ? `without --${name}` : `with --${name} ${value}`;
    throw new UsageError(`The conversation was started ${started}. Drop --${name}, or start a new one`);
  }
}

function warnOfLeftover(error: unknown): void {
  print(STDERR, `runcage: warning: ${messageOf(error)} \`runcage gc\` removes what is left.`);
}
