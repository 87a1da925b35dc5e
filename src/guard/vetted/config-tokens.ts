// A run reads git's config with its tokens blanked, and git writes the next version from what it has read.
import { blank } from "../../core/secrets/content.js";
import { Refused } from "../files/versions.js";

/** A line of the real config that holds a token, and how the run saw it. */
interface SecretLine {
  real: string;
  blanked: string;
  section: string;
}

/** The run's draft of a config, with each token of the real one back in its line. Throws `Refused` if one would be lost. */
export function withTokens(path: string, real: Buffer, draft: Buffer): Buffer {
  const seen = blank(real, path);
  if (seen.equals(real)) return draft;
  const missing = secretLines(linesOf(real), linesOf(seen));
  const lines = linesOf(withoutPadding(draft, real.length - seen.length));
  const sections = sectionsOf(lines);
  const restore = (fits: (line: SecretLine, at: number) => boolean): void => {
    for (const [at, text] of lines.entries()) {
      const found = missing.findIndex((line) => line.blanked === text && fits(line, at));
      if (found >= 0) lines[at] = missing.splice(found, 1)[0]?.real ?? text;
    }
  };
  restore(({ section }, at) => section === sections[at]);
  // `git remote rename` changes the section's name.
  restore(() => true);
  // probe config-token-not-lost: false
  if (missing.length > 0)
    throw new Refused(
      "That would drop a token, which the run cannot see and so cannot change. Do it outside the cage.",
    );
  return Buffer.from(lines.join("\n"), "latin1");
}

function secretLines(real: string[], seen: string[]): SecretLine[] {
  if (real.length !== seen.length) throw new Refused("It holds a secret of several lines. Change it outside the cage.");
  const sections = sectionsOf(seen);
  const all = real.map((line, at) => ({ real: line, blanked: seen[at] as string, section: sections[at] as string }));
  return all.filter((line) => line.real !== line.blanked);
}

/** For each line, the header that it stands under. */
function sectionsOf(lines: string[]): string[] {
  let section = "";
  return lines.map((line) => {
    if (line.trimStart().startsWith("[")) section = line;
    return section;
  });
}

/** A stand-in ends in as many empty lines as make it as long as the real file. */
function withoutPadding(draft: Buffer, length: number): Buffer {
  const at = draft.lastIndexOf("\n".repeat(length + 1));
  return at < 0 ? draft : Buffer.concat([draft.subarray(0, at), draft.subarray(at + length)]);
}

function linesOf(bytes: Buffer): string[] {
  return bytes.toString("latin1").split("\n");
}
