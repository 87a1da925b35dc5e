// What a name says about secrets. The helper alone matches names against the patterns, for its walk, for the broker and
// for `Session.nameFlags`.
import { readBounded } from "../fs/read.js";
import { NAME } from "../helper/walk.js";
import { holdsCredential } from "../secrets/patterns.js";
import { pathsOf, type PolicyData } from "./data.js";

export interface NamedDirectory {
  name: string;
  flags: number;
  /** It lies directly in the root of its tree. */
  isAtTop: boolean;
  /** Whether it has a `pyvenv.cfg`. */
  isVirtualenv: () => boolean;
}

/** What a directory's name makes secret of its content. */
export type SecretPart = "nothing" | "everything" | "all-but-source" | "all-but-virtualenv";

const CONTENT_LIMIT = 1 << 20;

/** The (pattern, flags) pairs for the helper's walk and broker. */
export function namePatterns(data: PolicyData): (string | number)[] {
  return [
    ...data.names.flatMap(({ means, patterns }) => {
      const flags = means.reduce((all, meaning) => all | NAME[meaning], 0);
      return patterns.flatMap((pattern) => [pattern, flags]);
    }),
    ...startupNames(data).flatMap((name) => [name, NAME.notable]),
  ];
}

/** The one rule for directories. `flags` are those of the directory's name. */
export function secretPartOf({ name, flags, isAtTop, isVirtualenv }: NamedDirectory): SecretPart {
  if (!(flags & NAME.secretDirectory)) return "nothing";
  if (name.toLowerCase() === ".env" && isVirtualenv()) return "all-but-virtualenv";
  // Deeper in a project, "secrets" is often a module's name.
  return name.toLowerCase() === "secrets" && !isAtTop ? "all-but-source" : "everything";
}

export function isSourceName({ source }: PolicyData, name: string): boolean {
  const lowerCase = name.toLowerCase();
  return source.code.endings.some((ending) => lowerCase.endsWith(ending));
}

/** For a file with a suspect name. What cannot be read whole may hold anything. */
export function holdsSecret(path: string): boolean {
  const text = readBounded(path, CONTENT_LIMIT)?.toString("latin1");
  return text === undefined || isSecretText(text);
}

export function isSecretText(text: string): boolean {
  // probe npmrc-token-found: without setting: "certain"
  return holdsCredential(text, { privateKey: "possible", setting: "certain", url: "certain" });
}

/** The first name of each listed start-up file: what the walk has to look out for. */
function startupNames({ startup }: PolicyData): string[] {
  const paths = pathsOf([...startup.tree, ...startup.instructions]);
  return [...new Set(paths.map((path) => path.split("/", 1)[0] as string))];
}
