import { lstatSync, rmSync } from "node:fs";
import { CageError } from "../../core/contract/errors.js";
import type { Attachment } from "../../core/contract/codex.js";
import type { RunDirectories } from "../../core/contract/run.js";
import type { Settings } from "../../core/contract/settings.js";
import { checkAttachments, deliver, refuseSecrets } from "../turn/attachments.js";

export interface TurnFiles {
  /** For the prompt. Empty without files. */
  announcement: string;
  /** Returns variables for the run. */
  deliver(directories: RunDirectories): Promise<Record<string, string>>;
}

/** Attachments go into a conversation's own workspace. Beside a checkout, lest they become part of its patch. */
export async function planFiles(
  settings: Settings,
  files: Attachment[] | undefined,
  onCheckout: boolean,
): Promise<TurnFiles> {
  // In `project` too, the workspace is not the user's own.
  const deliveries = await checkAttachments(
    settings.traits.runsTools ? { ...settings, profile: "tools" } : settings,
    files,
  );
  if (deliveries.length === 0) return { announcement: "", deliver: () => Promise.resolve({}) };
  const names = deliveries.map(({ name }) => name);
  const place = onCheckout ? "the directory that $RUNCAGE_FILES names, for this turn only" : "the working directory";
  return {
    announcement: `I attached these files, which are in ${place}: ${JSON.stringify(names)}`,
    async deliver({ workspace, sealed }): Promise<Record<string, string>> {
      await refuseSecrets(settings, deliveries);
      const staged = `${sealed}/files`;
      await deliver(deliveries, staged);
      if (onCheckout) return { RUNCAGE_FILES: staged };
      // From the copies, as a source may be the very file that it replaces.
      const copies = names.map((name) => ({ name, source: `${staged}/${name}` }));
      for (const name of names) checkWay(workspace, name);
      for (const name of names) rmSync(`${workspace}/${name}`, { force: true });
      await deliver(copies, workspace);
      return {};
    },
  };
}

/** An earlier turn may have left a link on the way. None runs now, so what is seen here stays true. */
function checkWay(workspace: string, name: string): void {
  const parts = name.split("/");
  for (let count = 1; count <= parts.length; count += 1) {
    const path = parts.slice(0, count).join("/");
    const status = lstatSync(`${workspace}/${path}`, { throwIfNoEntry: false });
    const mustBeDirectory = count < parts.length;
    if (!status) return;
    if (status.isDirectory() === mustBeDirectory) continue;
    const cause = `an earlier turn left ${mustBeDirectory ? "a link or a file" : "a directory"} at ${JSON.stringify(path)}`;
    throw new CageError(
      "FILES_UNSUPPORTED",
      `${JSON.stringify(name)} cannot be delivered: ${cause}. Use another name.`,
    );
  }
}
