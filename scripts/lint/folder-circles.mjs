import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { root } from "../common.mjs";

const LANGUAGES = [
  { top: "src", imports: /(?:from |import\()"(\.[^"]*)"/g, target: (file, path) => join(dirname(file), path) },
  { top: "native", imports: /^#include "(.*)"/gm, target: (_, path) => join("native", path) },
];

/** Each circle of folders that import one another, as text. A folder and its subfolder are two folders. */
export function folderCircles() {
  const imports = importsBetweenFolders();
  const circles = [];
  const finished = new Set();
  const visit = (folder, way) => {
    if (way.includes(folder)) {
      const circle = [...way.slice(way.indexOf(folder)), folder];
      const files = circle.slice(1).map((next, at) => imports.get(circle[at]).get(next));
      circles.push([...files, folder].join(" -> "));
      return;
    }
    if (finished.has(folder)) return;
    for (const next of imports.get(folder)?.keys() ?? []) visit(next, [...way, folder]);
    finished.add(folder);
  };
  for (const folder of imports.keys()) visit(folder, []);
  return circles;
}

/** For each folder, the folders that it imports, each with one file that does so. */
function importsBetweenFolders() {
  const folders = new Map();
  for (const { top, imports, target } of LANGUAGES) {
    const files = readdirSync(join(root, top), { recursive: true }).map((name) => join(top, name));
    // The files at the top are the entry points, whose order the rows of import-rows.mjs hold.
    for (const file of files.filter((path) => /\.(ts|c|h)$/.test(path) && dirname(path) !== top)) {
      const from = dirname(file);
      if (!folders.has(from)) folders.set(from, new Map());
      for (const [, path] of readFileSync(join(root, file), "utf8").matchAll(imports)) {
        const to = dirname(target(file, path));
        if (to !== from) folders.get(from).set(to, file);
      }
    }
  }
  return folders;
}
