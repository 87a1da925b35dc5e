import { isWithin } from "./names.js";

// For absolute, canonical paths. Those of `node:path` normalise, which costs more than the rest of a small survey.

export function childOf(directory: string, name: string): string {
  return directory === "/" ? `/${name}` : `${directory}/${name}`;
}

export function parentOf(path: string): string {
  return path.slice(0, path.lastIndexOf("/")) || "/";
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function isBelow(path: string, directory: string): boolean {
  return path !== directory && isWithin(path, directory);
}

export function isWithinAny(path: string, directories: string[]): boolean {
  return directories.some((directory) => isWithin(path, directory));
}

/** Those that lie beneath no other. */
export function outermost(paths: string[]): string[] {
  const unique = [...new Set(paths)];
  return unique.filter((path) => !unique.some((other) => isBelow(path, other)));
}

/** A path that may be relative to `base`. Its `..` stay, since only the disk knows where they lead. */
export function from(base: string, path: string): string {
  return path.startsWith("/") ? path : childOf(base, path);
}

export function expandHome(path: string, home: string): string {
  return path === "~" || path.startsWith("~/") ? home + path.slice(1) : path;
}
