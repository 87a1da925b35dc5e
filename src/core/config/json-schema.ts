import * as z from "zod/mini";
import { configSchema } from "./schema.js";

const COMMENTED_KEY = /^ {2}\/\*\*((?:(?!\*\/).)*)\*\/\n {2}([\w$]+): key\b/gms;

/** The JSON Schema of a config file, for editors. `source` is the text of schema.ts, whose comments describe the keys. */
export function configJsonSchema(source: string): Record<string, unknown> {
  const schema = z.toJSONSchema(configSchema(), { target: "draft-7" });
  const table = source.match(/^const (KEYS|PROJECTS) = \{$.*?^\};$/gms)?.join("\n") ?? "";
  for (const [, comment = "", name = ""] of table.matchAll(COMMENTED_KEY)) {
    const property = schema.properties?.[name];
    if (typeof property === "object") property.description = comment.replace(/\s*\n\s*\*?\s*/g, " ").trim();
  }
  return { ...schema, title: "runcage config", allowComments: true, allowTrailingCommas: true };
}
