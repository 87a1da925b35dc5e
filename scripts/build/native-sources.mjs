// What the helper and the preloaded library are each made from. Paths are relative to the checkout.
import { readdirSync } from "node:fs";
import { join } from "node:path";

export const C_FLAGS = ["-std=gnu11", "-D_GNU_SOURCE", "-Inative"];
/** No libc, an entry point of 0 (see native/preload/marking.h), and two segments, since every program maps them. */
export const PRELOAD_FLAGS = [
  ...["-O2", "-s", "-shared", "-fPIC", "-nostdlib", "-ffreestanding", "-fno-stack-protector", "-fvisibility=hidden"],
  "-Wl,-e,0,-z,initfirst,-z,now,-z,norelro,-z,noseparate-code,-z,noexecstack",
];

export function nativeSources(checkout) {
  const all = readdirSync(join(checkout, "native"), { recursive: true })
    .sort()
    .map((name) => join("native", name));
  const isPreload = (path) => path.startsWith("native/preload/");
  const units = all.filter((path) => path.endsWith(".c"));
  return {
    headers: all.filter((path) => path.endsWith(".h")),
    helper: units.filter((path) => !isPreload(path)),
    preload: units.filter(isPreload),
  };
}
