// A marker is a comment in the source, on a line of its own, that says how a probe takes a safeguard out:
//
//   // probe NAME: EDIT
//
// It applies to the piece of code that begins after it, so it moves with that code. EDIT is one of:
//
//   remove          The piece goes: a statement, or an entry of a list or an object.
//   without TEXT    The one entry, flag or operand in the piece that is spelt TEXT goes.
//   an expression   It takes the place of the piece's condition or value. A function returns it at once.
//
// Where two layers cover each other, a probe has a marker at each.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pieceOfC } from "./c.mjs";
import { pieceOfTypeScript } from "./typescript.mjs";

const MARKER = /^[ \t]*\/\/ probe ([\w.-]+): (.+)$/gm;
const BEFORE_CODE = /(?:\s|\/\/.*|\/\*[^]*?\*\/)*/y;
const JOINERS = String.raw`(?:,|\|\||&&|\|)`;

/** Every marker in src/ and native/, as `{ name, edit, file, at }`. `at` is where its piece of code begins. */
export function findMarkers(directory) {
  const files = ["src", "native"].flatMap((top) =>
    readdirSync(join(directory, top), { recursive: true })
      .filter((name) => /\.(ts|c|h)$/.test(name))
      .map((name) => join(top, name)),
  );
  return files.flatMap((file) => {
    const text = readFileSync(join(directory, file), "utf8");
    return [...text.matchAll(MARKER)].map(({ 1: name, 2: edit, index }) => ({
      name,
      edit: edit.trim(),
      file,
      at: startOfCode(text, index),
    }));
  });
}

/** The new text of each file that the markers are in. Throws if one does not fit its code. */
export function applyMarkers(directory, markers) {
  const texts = new Map();
  // From the end, so that the earlier positions stay true.
  for (const marker of markers.toSorted((one, other) => other.at - one.at)) {
    const text = texts.get(marker.file) ?? readFileSync(join(directory, marker.file), "utf8");
    try {
      texts.set(marker.file, edited(text, marker));
    } catch (cause) {
      throw new Error(`The marker of ${marker.name} in ${marker.file} does not fit: ${cause.message}`, { cause });
    }
  }
  return texts;
}

function startOfCode(text, from) {
  BEFORE_CODE.lastIndex = from;
  return from + BEFORE_CODE.exec(text)[0].length;
}

function edited(text, { file, at, edit }) {
  const piece = file.endsWith(".ts") ? pieceOfTypeScript(text, at) : pieceOfC(text, at);
  const splice = ({ start, end }, replacement) => text.slice(0, start) + replacement + text.slice(end);
  if (edit === "remove") return splice(piece, piece.empty);
  if (edit.startsWith("without ")) return splice(piece, without(text.slice(piece.start, piece.end), edit.slice(8)));
  if (piece.body !== undefined) return splice({ start: piece.body, end: piece.body }, `return ${edit};`);
  if (!piece.value) throw new Error("the code after it has no condition and no value.");
  return splice(piece.value, edit);
}

function without(code, entry) {
  const spelt = String.raw`(?<![\w.])${escapePattern(entry)}(?![\w.(])`;
  const count = code.match(new RegExp(spelt, "g"))?.length ?? 0;
  if (count !== 1) throw new Error(`${entry} stands ${count} times in the code after it, and must stand once.`);
  const forms = [String.raw`${spelt}\s*(?:\|\||&&|\|)`, String.raw`${JOINERS}\s*${spelt}`, String.raw`${spelt}\s*,?`];
  const form = forms.map((source) => new RegExp(source)).find((pattern) => pattern.test(code));
  return code.replace(form, "");
}

export function escapePattern(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
