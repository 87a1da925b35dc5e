import { readFileSync } from "node:fs";
import { join } from "node:path";

/** The new text of each file that the edits touch. Throws unless each edit matches exactly once. */
export function applyEdits(directory, edits) {
  const texts = new Map();
  for (const [file, from, to = ""] of edits) {
    const text = texts.get(file) ?? readFileSync(join(directory, file), "utf8");
    const pattern = patternFor(from);
    const count = text.match(pattern)?.length ?? 0;
    if (count !== 1) throw new Error(`${file} has ${count} places that match, and needs one: ${from}`);
    texts.set(
      file,
      text.replace(pattern, () => to),
    );
  }
  return texts;
}

export function escapePattern(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

// A formatter moves white space, and adds or drops the comma before a closing bracket.
function patternFor(text) {
  const characters = [...text.replace(/\s+/g, "").replace(/,(?=[)\]}])/g, "")];
  const parts = characters.map(
    (each, at) => (at > 0 && ")]}".includes(each) ? "(?:,\\s*)?" : "") + escapePattern(each),
  );
  return new RegExp(parts.join("\\s*"), "g");
}
