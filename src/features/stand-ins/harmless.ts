// The values that a dotenv stand-in has without anyone naming them.
import { decodeName, encodeName } from "../../core/base/names.js";
import { parentOf } from "../../core/base/paths.js";
import { wildcardPattern } from "../../core/base/wildcards.js";
import { siteGit } from "../../core/enforce/caged-git.js";
import { readProfileData } from "../../core/installation.js";
import { committedBytes } from "../../core/policy/judge/committed.js";
import type { Policy } from "../../core/policy/policy.js";
import { secretSpans } from "../../core/secrets/content.js";
import { isCredentialName } from "../../core/secrets/patterns.js";
import { readDotenv, type Assignment } from "./dotenv.js";
import type { Template } from "./paths.js";
import type { DotenvData } from "./schema.js";

/** For the dotenv file at `path`: whether a bundler publishes the value, or the template beside the file has it. */
export async function harmlessIn(
  policy: Policy,
  templates: Template[],
  path: string,
): Promise<(assignment: Assignment) => boolean> {
  const published = wildcardPattern(readProfileData<DotenvData>("dotenv").published.flatMap(({ names }) => names));
  const beside = templates.filter((template) => parentOf(template.path) === parentOf(path));
  for (const template of beside) template.values ??= committedValues(policy, template);
  const examples = await Promise.all(beside.flatMap(({ values }) => values ?? []));
  return (assignment) => {
    const { name, written } = assignment;
    // probe harmless-value-judged: false
    const isObjectedTo = secretSpans(encodeName(`${name}=${written}\n`), ".env").length > 0;
    if (isObjectedTo) return false;
    if (examples.some((values) => values.get(name) === unquoted(assignment))) return true;
    return published.test(name) && !isCredentialName(name, "certain");
  };
}

/**
 * A run can edit and commit a template, and would learn from the stand-in whether it has guessed a value. So a value
 * counts only if the template had it when the run began, and git has it too.
 */
async function committedValues({ site, holes }: Policy, { path, bytes }: Template): Promise<Map<string, string>> {
  const git = siteGit(site);
  const blobs = await committedBytes(site.afresh(), holes, git, [path]);
  // probe template-as-committed: valuesOf(bytes)
  const committed = valuesOf(blobs.get(path));
  // probe template-as-at-start: committed
  const atStart = valuesOf(bytes);
  return new Map([...atStart].filter(([name, value]) => committed.get(name) === value));
}

function valuesOf(bytes: Buffer | undefined): Map<string, string> {
  const { assignments } = readDotenv(bytes ? decodeName(bytes) : "");
  return new Map(assignments.map((assignment) => [assignment.name, unquoted(assignment)]));
}

function unquoted({ written }: Assignment): string {
  return written.replace(/^(["'`])(.*)\1$/s, "$2");
}
