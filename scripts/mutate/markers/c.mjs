// Enough of C to find a statement's end: brackets, outside of strings and comments.
const TOKEN = /\/\/.*|\/\*[^]*?\*\/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[=!<>|&+*/^%-]=|[()[\]{};,=]/g;
const OPENING = ["(", "[", "{"];
const CLOSING = [")", "]", "}"];

/** As `pieceOfTypeScript`, for a statement, a function, or an entry of a list. */
export function pieceOfC(text, at) {
  const tokens = topTokens(text, at);
  const find = (...wanted) => tokens.find(({ token }) => wanted.includes(token));
  const opening = text.slice(at, at + 10);
  const last = lastToken(tokens);
  const isEntry = last.token === ",";
  const piece = { start: at, end: last.at + 1, empty: isEntry ? "" : ";" };
  if (/^(if|while) /.test(opening)) return { ...piece, value: { start: find("(").at + 1, end: find(")").at } };
  if (opening.startsWith("return ")) return { ...piece, value: { start: at + "return ".length, end: last.at } };
  const equals = find("=");
  if (equals && equals.at < last.at) return { ...piece, value: { start: equals.at + 1, end: last.at } };
  if (last.token === "}") return { ...piece, body: find("{").at + 1 };
  return { ...piece, value: { start: at, end: last.at } };
}

/** A piece ends at its semicolon or comma, or with its block. A block after `=` is only a value. */
function lastToken(tokens) {
  let isValue = false;
  for (const each of tokens) {
    if (each.token === ";" || each.token === ",") return each;
    if (each.token === "=") isValue = true;
    if (each.token === "}" && !isValue) return each;
  }
  throw new Error("the code after it has no end.");
}

/** The tokens from `at` that lie in no bracket opened since, with those brackets themselves. */
function topTokens(text, at) {
  const tokens = [];
  let depth = 0;
  for (const { 0: token, index } of text.slice(at).matchAll(TOKEN)) {
    if (CLOSING.includes(token)) depth -= 1;
    if (depth < 0) break;
    if (depth === 0) tokens.push({ token, at: at + index });
    if (OPENING.includes(token)) depth += 1;
  }
  return tokens;
}
