import { isatty } from "node:tty";
import { review } from "../../index.js";
import { markdownOf } from "../review/markdown.js";
import { pageOf } from "../review/page.js";
import { printPage } from "../review/terminal.js";
import { stateDirFrom } from "../shared/config.js";
import { type Flags, UsageError } from "../shared/flags.js";
import { printJson, STDOUT, write } from "../shared/output.js";
import { printWait } from "../shared/progress.js";

export async function main(flags: Flags, [id]: string[]): Promise<number> {
  if (flags.json && flags.markdown) throw new UsageError("--json and --markdown are two forms of the page. Drop one.");
  const stateDir = await stateDirFrom(flags);
  const found = await review(stateDir, { id, onWait: printWait });
  if (flags.json) printJson(found);
  else if (flags.markdown) write(STDOUT, markdownOf(pageOf(found)));
  else if (!isatty(0) || !isatty(STDOUT) || process.env.TERM === "dumb") printPage(pageOf(found), true);
  else {
    printPage(pageOf(found), false);
    const { offerActions } = await import("../review/menu.js");
    return offerActions({ stateDir, configFile: flags.config?.[0], review: found });
  }
  return 0;
}
