import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { crontabUses, unitUses } from "../../../../src/core/policy/readers/jobs.js";
import { Variables } from "../../../../src/core/policy/readers/shell-variables.js";
import { forEachSourced } from "../../../../src/core/policy/readers/sourcing.js";
import { scratch, SYSTEM_PATH } from "../../../support/home.js";
import { chooser, millisecondsOf } from "./generate.js";

function read(text) {
  const [paths, variables] = [new Set(), new Variables({ HOME: "/h" })];
  const complete = forEachSourced(text, variables, (path) => paths.add(path)) && !variables.exhausted;
  return { paths: [...paths], complete };
}

test.each([
  ["a comment that ends in a backslash", "# A=b \\\n. a # c \\\n. b", ["a", "b"]],
  ["continuations", "sou\\\nrce \\\n a\\\nb; echo \\\\\n. c", ["ab", "c"]],
  ["quotes over several lines", "echo 'x\n. no\n' \"y\n# \"; . a", ["a"]],
  ["here-documents", "cat <<A <<-'B'; . a\n. no\nit's\nA\n\t. no\n\tB\n. b", ["a", "b"]],
  ["a shift, which is no here-document", "((x = 1 << 2)); : $((1 << 2))\n. a\n2", ["a"]],
  ["substitutions", 'x="$(case a in b) . a;; c) : ")";; esac)" y=`# z`; . b; . "$(pwd)/no"', ["a", "b"]],
  ["defaults", ': "${A:=$HOME/a}"; . "$A"; . ${B:-~/b}; . "${C:-${A}/c}"; . ${A%a}', ["/h/a", "/h/b", "/h/a/c"]],
  [
    "loops, braces and arrays",
    'for f in ~/.{a,b}; do . "$f/x"; done; l=(c\nd); . "${l[@]}"',
    ["/h/.a/x", "/h/.b/x", "c", "d"],
  ],
  ["both branches of an if", "if x; then D=a; else D=b; fi; . $D; D=c; . $D/d", ["b", "a", "c/d"]],
  ["fish", "set -gx D ~/a\necho 'it\\'s'\ntest -f x; and source $D/b", ["/h/a/b"]],
  ["a file saved on Windows", '\ufeff. a\r\nD="b"\r\n. \\\r\n $D\r\n', ["a", "b"]],
])("what a script sources is found through %s", (_, text, paths) => {
  expect(read(text)).toEqual({ paths, complete: true });
});

test("in a long library, what its functions source is found as well as what stands between them", () => {
  const idle = 'idle() {\n  echo "it\'s $1"\n}\n'.repeat(1000);
  const load = 'load()\n{\n  D=~/a\n. b\n  # . no\n  for f in "$D/c"; do\n    source \\\n $f\n  done\n}\n';
  expect(read(`${idle}. first\n${load}${idle}. $D/last`).paths).toEqual(["first", "b", "/h/a/c", "/h/a/last"]);
});

const WORDS = [
  "a",
  "'b c'",
  '"$V/d"',
  "$V",
  "${V}e",
  "${U:-f}",
  '"${U:-"g h"}"',
  "i\\\nj",
  "k\\ l",
  "m#n",
  '"o\\p"',
  "~/q",
];
const LINES = [
  ...["# comment \\", "# it's", ": 'a\nsource no'", ': "a\n# \\"b"', ": $(: ')'\n)", ": \\\n source no", ": \\\\"],
  ...[": <<E\nsource no\n'\nE", ": <<-'E' >&2\n\t\\\n\tE", ": `: '\"'`", ": ${U:-'}'}", ": $'\\''", ": $((1<<2))"],
  ...["case a in (a) : ;; b) : ;; esac", "f() { :; }", ": <(: a)", ": <<<a"],
];

test("generated scripts source what bash itself sources", () => {
  const { pick, several, below } = chooser(1);
  const sourcing = () => pick(["source %", "{ source % x; }", ": && source % # \\", "V=%", "(source %) 2>&1"]);
  const line = () => (below(2) ? pick(LINES) : sourcing().replace("%", () => `${pick(WORDS)}/${below(1000)}`));
  const options = { cwd: scratch(), env: { HOME: "/h", PATH: SYSTEM_PATH }, encoding: "utf8" };
  for (let round = 0; round < 60; round++) {
    // Split at blanks, a variable would give several words, and only the first is sourced.
    const text = `V=v\n${several(30, () => `${line()}\n`)}`.replace(/^V=.* .*$/gm, "");
    const { stdout, stderr } = spawnSync("bash", ["--norc", "-c", `source() { echo "$1"; }\n${text}`], options);
    expect([read(text).paths, stderr], text).toEqual([[...new Set(stdout.split("\n").filter(Boolean))], ""]);
  }
});

const TOKENS = [
  ..."'\"`\\$(){}<>|&;#=~,% \n\0a",
  "${",
  "$(",
  "${a:-",
  "<<",
  "((",
  "$a",
  "a=",
  ". ",
  "case ",
  "sh -c ",
  "env ",
];
const READERS = [
  read,
  (text) => crontabUses(`@daily ${text}`, "/h"),
  (text) => unitUses(`ExecStart=${text}`, "/h", {}),
];

test("no text makes a reader throw", () => {
  const { pick, several } = chooser(2);
  for (let round = 0; round < 2000; round++) {
    const text = several(40, () => pick(TOKENS));
    for (const reader of READERS) expect(() => reader(text), text).not.toThrow();
  }
});

test("100 kB of hostile text is read in linear time", () => {
  const { pick } = chooser(3);
  const mixed = Array.from({ length: 12 }, () => pick(TOKENS) + pick(TOKENS) + pick(TOKENS));
  for (const piece of [
    "${",
    "$(",
    '"${a:-',
    "{",
    "{a,b}",
    "1",
    " ",
    "\\\n",
    "<<a ",
    "((\n",
    "`",
    "cd a;",
    "eval ",
    "\nf() {",
    "\nf() {\n. a\\\n}",
    ...mixed,
  ]) {
    const text = `. ${piece.repeat(100_000 / piece.length)}`;
    for (const reader of READERS)
      expect(
        millisecondsOf(() => reader(text)),
        piece,
      ).toBeLessThan(1500);
  }
});

test("variables that multiply each other end the reading quickly, and it is said to be incomplete", () => {
  const loops = `a=x; ${"for a in $a$a $a$a; do :; done; ".repeat(40)}. $a`;
  const scripts = `@daily a='${'sh -c "$a";'.repeat(20)}'; sh -c "$a"`;
  const results = [];
  expect(millisecondsOf(() => results.push(read(loops), crontabUses(scripts, "/h")))).toBeLessThan(3000);
  expect(results.map(({ complete }) => complete)).toEqual([false, false]);
  expect(read(`a=x\n${"a=$a$a\n".repeat(100)}. b`)).toEqual({ paths: ["b"], complete: true });
});

test("nesting past the limit hides no later line, and is said to be incomplete", () => {
  expect(read(`: ${"${".repeat(50_000)}\n. a`)).toEqual({ paths: ["a"], complete: false });
});
