import { join } from "node:path";
import { timeLine } from "../table.mjs";
import { medians } from "../timing.mjs";
import { CLI, makeTree, runCaged, writeFiles } from "../world.mjs";

const UNITS = 12;
const COMPILE =
  'mkdir out; for unit in src/*.c; do cc -O2 -c "$unit" -o "out/${unit#src/}.o"; done; cc out/*.o -o app; ./app';
const TAR_AND_GIT =
  "tar xf files.tar; git add -A; git commit -qm files; git status -s; tar cf again.tar files; rm -r files";

/** Work at the top of a project that has a `.env`, where every new file goes through the broker. */
export async function measure({ world, rounds }) {
  const { home, project, sh, exec, cage: makeCage } = world();
  const units = Array.from({ length: UNITS }, (_, at) => [`src/unit${at}.c`, source(at)]);
  writeFiles(project, { ...Object.fromEntries(units), "src/main.c": "int main(void) { return 0; }\n" });
  makeTree(join(home, "files"), 2500, (at) => `line of file ${at}\n`.repeat(100));
  sh("echo '*.tar' >> .gitignore; tar cf files.tar -C ~ files; git add -A; git commit -qm more; git tag start");
  const before = () =>
    sh("rm -rf out app again.tar; git reset -q --hard start; git reflog expire --expire=now --all; git prune");

  const cage = await makeCage();
  const compile = ["sh", "-ec", COMPILE];
  const compiling = { caged: () => runCaged(cage, compile), plain: () => exec(compile) };
  const compiled = await medians(compiling, rounds(5), { before });
  await cage.close();

  const store = ["sh", "-ec", TAR_AND_GIT];
  const storing = {
    caged: () => exec([process.execPath, CLI, "run", "--scope", "off", "--", ...store]),
    plain: () => exec([process.execPath, "-e", "1"]).then(() => exec(store)),
  };
  const stored = await medians(storing, rounds(7), { before });
  return [
    timeLine(`compile ${UNITS} C files, link and run`, compiled.caged, ["uncaged", compiled.plain], 1.05),
    timeLine("tar and git, 2,500 files, by runcage run", stored.caged, ["uncaged and node -e 1", stored.plain], 1.2),
  ];
}

/** A translation unit of 25 small functions, with the usual headers. */
function source(unit) {
  const includes = ["stdio", "stdlib", "string"].map((name) => `#include <${name}.h>\n`);
  const functions = Array.from(
    { length: 25 },
    (_, at) => `int work_${unit}_${at}(const char *text, int *table) {
  int sum = ${at};
  for (size_t i = 0; i < strlen(text); i++)
    if ((sum = sum * 31 + table[text[i] % ${at + 2}]) % ${at + 3} == 0) printf("%d\\n", atoi(text + i));
  return sum;
}

`,
  );
  return [...includes, ...functions].join("");
}
