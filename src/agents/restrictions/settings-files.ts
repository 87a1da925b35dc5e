import { messageOf } from "../../core/base/errors.js";
import type { Warning } from "../../core/contract/errors.js";
import { readRegular } from "../../core/fs/read.js";
import { formatOf } from "../../features/inherit/formats/format.js";
import type { Table } from "../../features/inherit/formats/table.js";

const MOST_BYTES = 2 * 1024 ** 2;

/** Reads an agent's settings for what they forbid. Nothing of them is given to the run, so links may be followed. */
export class SettingsFiles {
  readonly warnings: Warning[] = [];

  /** Empty for a file that is missing. */
  async read(path: string): Promise<Table> {
    const file = readRegular({ path, links: "follow" }, { maxBytes: MOST_BYTES });
    if (file.problem === "missing") return {};
    if (file.problem) return this.#skip(path, "it is no readable file of at most 2 MiB");
    if (file.bytes.toString().trim() === "") return {};
    const format = await formatOf(path);
    try {
      return format.parse(file.bytes);
    } catch (error) {
      return this.#skip(path, messageOf(error));
    }
  }

  #skip(path: string, why: string): Table {
    const message = `What ${path} forbids is not enforced, since it cannot be read (${why}). Correct that file.`;
    this.warnings.push({ code: "AGENT_RULE_SKIPPED", message });
    return {};
  }
}
