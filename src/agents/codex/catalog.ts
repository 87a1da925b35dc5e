import * as z from "zod/mini";
import { sha256 } from "../../core/base/digest.js";
import type { CodexRequest } from "../../core/contract/codex.js";
import { CageError } from "../../core/contract/errors.js";
import type { StartRun } from "../../core/contract/run.js";
import type { Settings } from "../../core/contract/settings.js";
import { createRedactor } from "../../core/secrets/redact.js";
import { keptForDays } from "../../core/state/gc.js";
import type { RecordKind } from "../../core/state/kind.js";
import { Records } from "../../core/state/records.js";
import { json } from "../../core/state/schema.js";
import { asDiskError } from "../shared/disk.js";
import { judgeEnding } from "../turn/failure.js";
import { readTail } from "../turn/output.js";
import { codexPlaces, placeCheck, type Codex } from "./binary.js";
import { parseJson } from "./login.js";

const MAX_CATALOG_BYTES = 16 * 1024 * 1024;
const Catalog = z.object({
  models: z
    .array(z.looseObject({ slug: z.string(), priority: z.number(), visibility: z.string() }))
    .check(z.minLength(1)),
});
type Model = { slug: string; priority: number; visibility: string; [field: string]: unknown };

/** For each Codex and model, its catalog without tools. */
export const CODEX_MODELS: RecordKind<{ models: Model[] }> = {
  name: "codex-model",
  path: "codex-models",
  key: /^[0-9a-f]{32}\.json$/,
  schema: json((value) => Catalog.safeParse(value).success),
  ...keptForDays(30),
};

const NO_TOOLS = {
  shell_type: "disabled",
  apply_patch_tool_type: null,
  tool_mode: null,
  multi_agent_version: null,
  experimental_supported_tools: [],
  supports_search_tool: false,
};

/** The least that Codex takes for a model. */
const PLAIN_MODEL = {
  slug: "gpt-5.5",
  display_name: "Text only",
  base_instructions: "Answer the user's message. You have no tools.",
  supported_reasoning_levels: [],
  visibility: "list",
  supported_in_api: true,
  priority: 1,
  support_verbosity: false,
  truncation_policy: { mode: "tokens", limit: 10_000 },
};

/** A model catalog in which the run's model has no tools. Its entry comes from this very Codex, asked once, in a cage. */
export async function toollessCatalog(
  settings: Settings,
  start: StartRun,
  { codex, model, signal }: { codex: Codex; model: string | undefined; signal: CodexRequest["signal"] },
): Promise<string> {
  // There is no telling what a script of the user's own would do with other arguments.
  if (!codex.isNative) return JSON.stringify(catalogOf({ ...PLAIN_MODEL, slug: model ?? PLAIN_MODEL.slug }));
  const name = sha256(JSON.stringify([codex.identity, model]));
  const cache = new Records(settings.stateDir, CODEX_MODELS);
  const key = `${name.slice(0, 32)}.json`;
  const cached = cache.read(key);
  const catalog = catalogOf(choose(cached?.models ?? (await listModels(settings, start, codex, signal)), model));
  try {
    if (!cached) cache.write(key, catalog);
  } catch (error) {
    throw asDiskError(error, cache.path());
  }
  return JSON.stringify(catalog);
}

function catalogOf(model: Model): { models: Model[] } {
  // probe no-tool-offered: without ...NO_TOOLS
  return { models: [{ ...model, ...NO_TOOLS }] };
}

/** As Codex chooses: the longest slug that the name starts with. For a model that it does not know it sends no tools. */
function choose(models: Model[], name = ""): Model {
  const named = models.filter(({ slug }) => name.startsWith(slug)).sort((a, b) => b.slug.length - a.slug.length);
  const listed = models.filter(({ visibility }) => visibility === "list").sort((a, b) => a.priority - b.priority);
  return named[0] ?? listed[0] ?? PLAIN_MODEL;
}

async function listModels(
  settings: Settings,
  start: StartRun,
  codex: Codex,
  signal: CodexRequest["signal"],
): Promise<Model[]> {
  const live = await start({
    argv: [codex.path, "debug", "models", "--bundled"],
    installed: codexPlaces(settings),
    stdio: ["ignore", "pipe", "pipe"],
    limits: { timeout: 60_000, output: MAX_CATALOG_BYTES, requests: "none" },
    signal,
    hooks: [placeCheck(settings, codex)],
  });
  const [report, stdout, stderr] = await Promise.all([
    live.result,
    readTail(live.stdout, MAX_CATALOG_BYTES),
    readTail(live.stderr, 4096),
  ]);
  const failure = judgeEnding("Codex", report, stderr, createRedactor([]));
  const catalog = Catalog.safeParse(parseJson(stdout)).data;
  if (catalog && !failure) return catalog.models;
  const why =
    failure?.message ?? "Check that codex.binary is the Codex CLI, in a version that runcage was tested with.";
  const message = `The text profile needs Codex's list of models to turn its tools off, and got none. ${why}`;
  throw new CageError(failure?.code ?? "AGENT_FAILED", message, { reason: failure?.reason ?? "other", report });
}
