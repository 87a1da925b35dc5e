import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { cageIn, setUp } from "../../support/cage.js";

const LEAK = "#include <stdlib.h>\nint main(void) { for (int i = 0; i < 9; i++) *(volatile char *)malloc(77) = 1; }\n";

test("gdb, strace and LeakSanitizer work with debug, and their refusal is named without it", async () => {
  const debugging = await setUp({ debug: true }, { files: { "src/leak.c": LEAK } });
  const plain = await cageIn(debugging);
  const build = (...flags) => execFileSync("cc", ["-g", "src/leak.c", ...flags], { cwd: debugging.project });
  build("-o", "src/app");
  build("-fsanitize=address", "-o", "src/checked");
  const tools = {
    "gdb -q -batch -ex 'break main' -ex run src/app": "Breakpoint 1, main",
    "strace -f -e trace=openat sh -c 'cat README'": '"README", O_RDONLY) = 3',
    "src/checked": "detected memory leaks",
  };
  for (const [command, sign] of Object.entries(tools)) {
    expect((await debugging.sh(`${command} 2>&1`)).stdout).toContain(sign);
    const refused = await plain.sh(`${command} 2>&1`);
    expect(refused.stdout).not.toContain(sign);
    expect(refused.denials.map(({ rule }) => rule)).toContain("no-debug");
  }
});
