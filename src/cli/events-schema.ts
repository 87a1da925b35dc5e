// The build writes this out as dist/events.schema.json. The compiler holds it to the types in core/contract/jobs.ts.
import * as z from "zod/mini";
import type { JobEvent } from "../core/contract/jobs.js";

const text = z.string();
const count = z.int().check(z.minimum(0));
const flag = z.boolean();
const digest = z.string().check(z.regex(/^sha256:[0-9a-f]{64}$/));
const names = z.registry<{ id: string; description: string }>();

const tokens = named("tokens", "cachedInput is part of input, and reasoning of output.", {
  input: count,
  cachedInput: count,
  output: count,
  reasoning: count,
});
const warning = named("warning", "Something that did not stop the job.", { code: text, message: text });
const denial = named("denial", "Something that the cage refused.", {
  operation: text,
  target: text,
  rule: text,
  count,
  remedy: z.object({ text, flags: z.array(text) }),
  harmless: z.optional(z.literal(true)),
  standIn: z.optional(z.literal(true)),
});
const report = named("report", "The signed report of one run. Any release may add outcomes.", {
  version: z.literal(1),
  id: text,
  label: z.optional(text),
  outcome: text,
  exitCode: z.nullable(count),
  signal: z.nullable(text),
  startedAt: text,
  durationMs: z.number(),
  usage: z.object({
    cpuMs: z.number(),
    peakMemoryBytes: count,
    outputBytes: count,
    requests: z.optional(count),
    diskBytes: z.optional(count),
  }),
  enforced: z.object({ landlockAbi: count, broker: flag, scope: z.unknown(), watch: z.optional(z.unknown()) }),
  denials: z.array(denial),
  denialsComplete: flag,
  connections: z.array(z.object({ target: text, count })),
  planted: z.array(text),
  plantedReasons: z.optional(z.record(text, text)),
  changes: z.optional(z.object({ added: count, modified: count, deleted: count, digest: text })),
  patchDigest: z.optional(digest),
  warnings: z.array(warning),
  evidence: z.optional(z.object({ planDigest: digest, helperDigest: digest, baseCommit: z.nullable(text) })),
  signature: z.optional(z.object({ algorithm: text, keyId: text, value: text })),
});

const ids = { conversation: z.optional(text), checkout: z.optional(text) };
const patch = { patch: z.optional(text), patchBase64: z.optional(text) };

const runResult = named("runResult", "What `run --json` prints. Without --json, its event has no output.", {
  ...report.shape,
  ok: flag,
  stdout: z.optional(text),
  stderr: z.optional(text),
});
const askResult = named("askResult", "What `ask --json` prints.", {
  ok: z.literal(true),
  answer: text,
  value: z.optional(z.unknown()),
  toolCalls: count,
  tokens,
  redactions: count,
  files: z.array(z.object({ path: text, bytes: count })),
  filesComplete: flag,
  report,
  ...ids,
  ...patch,
});
const failure = named("failure", "What --json prints when a command cannot do its work.", {
  ok: z.literal(false),
  code: text,
  message: text,
  problems: z.array(z.object({ code: text, message: text })),
  reason: z.optional(text),
  started: z.optional(flag),
  report: z.optional(report),
  tokens: z.optional(tokens),
  retryAfterMs: z.optional(z.number()),
  answer: z.optional(text),
  unfinishedPatch: z.optional(text),
  unfinishedPatchBase64: z.optional(text),
  unfinishedFile: z.optional(text),
  ...ids,
});
const checkout = named("checkout", "What `checkout --json` prints. Only `diff` has a patch.", {
  id: text,
  path: text,
  baseCommit: text,
  ...patch,
});
const storedItem = named("storedItem", "One entry of the list that `ls --json` prints.", {
  kind: text,
  id: text,
  path: text,
  bytes: count,
  bytesComplete: flag,
  usedAt: text,
  agent: z.optional(text),
  label: z.optional(text),
  checkout: z.optional(text),
  workspace: z.optional(text),
  runs: z.optional(z.array(text)),
});

const EVENT = z.union([
  event("opened", ids),
  event("started", { id: z.optional(text) }),
  event("message", { text }),
  event("tool-started", { id: text, tool: text, input: text }),
  event("tool-ended", { id: text, ok: flag, output: text }),
  event("tokens", { tokens }),
  event("notice", { text }),
  event("denial", denial.shape),
  event("warning", warning.shape),
  event("waiting", { message: text }),
  event("result", runResult.shape),
  event("result", askResult.shape),
  event("error", failure.shape),
]);

// This does not compile unless every event fits the schema.
void ((event: JobEvent): z.input<typeof EVENT> => event);

/** The schema of one line of `--events`. Its `$defs` have what `--json` prints. */
export function eventsJsonSchema(): Record<string, unknown> {
  // As input, an object may have more fields, which any release may add.
  const options = { metadata: names, io: "input" } as const;
  const results = z.toJSONSchema(z.tuple([runResult, askResult, failure, checkout, storedItem]), options);
  const schema = z.toJSONSchema(EVENT, options);
  return { ...schema, title: "runcage event", $defs: { ...results.$defs, ...schema.$defs } };
}

function named<Shape extends z.core.$ZodShape>(id: string, description: string, shape: Shape): z.ZodMiniObject<Shape> {
  const schema = z.object(shape);
  names.add(schema, { id, description });
  return schema as z.ZodMiniObject<Shape>;
}

function event<Type extends string, Shape extends z.core.$ZodShape>(
  type: Type,
  shape: Shape,
): z.ZodMiniObject<{ type: z.ZodMiniLiteral<Type> } & Shape> {
  return z.object({ type: z.literal(type), ...shape }) as never;
}
