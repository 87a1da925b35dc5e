import { UsageError, type Flags } from "../shared/flags.js";
import { printJson } from "../shared/output.js";
import { withStateCage } from "../shared/state-cage.js";

export async function main(flags: Flags, [action, id = ""]: string[]): Promise<number> {
  if (action !== "dispose")
    throw new UsageError("Write: runcage conversation dispose ID. To start one, use runcage ask");
  await withStateCage(flags, async (cage) => {
    const conversation = await cage.conversation({ id });
    await conversation.dispose();
  });
  if (flags.json) printJson({ id });
  return 0;
}
