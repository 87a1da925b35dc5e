import { verify } from "node:crypto";
import { messageOf } from "../base/errors.js";
import { isRecord } from "../base/objects.js";
import type { ReportVerdict, Requirements, Trust } from "../contract/evidence.js";
import type { Report, Signature } from "../contract/report.js";
import { canonicalJson } from "./canonical.js";
import { KEY_ID } from "./keys.js";
import { checkRequirements, unmetRequirements } from "./requirements.js";
import { trustedKey } from "./trust.js";

type Failure = Extract<ReportVerdict, { ok: false }>;

const RESULT_FIELDS = ["stdout", "stderr", "ok"];
// 64 bytes have one spelling in base64; Buffer would accept many.
const SIGNATURE_VALUE = /^[A-Za-z0-9+/]{85}[AQgw]==$/;

/** Checks the signature of a report, of a library result, or of either as JSON text. */
export function verifyReport(report: unknown, trust: Trust, required: Requirements = {}): ReportVerdict {
  checkRequirements(required);
  try {
    const value = typeof report === "string" ? parseStrictly(report) : report;
    if (!isRecord(value)) throw new Error("it is no JSON object");
    return verifyFields(value, trust, required);
  } catch (error) {
    return failure("malformed", `This is not a report: ${messageOf(error)}. Give the file that --report wrote.`);
  }
}

function verifyFields(
  { signature, ...fields }: Record<string, unknown>,
  trust: Trust,
  required: Requirements,
): ReportVerdict {
  if (signature === undefined) return failure("unsigned", "This has no signature. Give the file that --report wrote.");
  if (!isSignature(signature)) return failure("changed", "The signature is damaged. Get the original report.");
  const key = trustedKey(signature.keyId, trust);
  if ("reason" in key) return failure(key.reason, key.message);

  const unsigned = unsignedIn(fields);
  const signed = Object.fromEntries(Object.entries(fields).filter(([name]) => !unsigned.includes(name)));
  const consistent = !unsigned.includes("ok") || fields.ok === (fields.outcome === "exited" && fields.exitCode === 0);
  // probe changed-report-found: true
  const intact = verify(null, Buffer.from(canonicalJson(signed)), key, Buffer.from(signature.value, "base64"));
  if (!intact || !consistent) return failure("changed", "The report was changed after it was signed. Do not trust it.");
  // probe report-requirements-met: []
  const unmet = unmetRequirements(signed as unknown as Report, required);
  if (unmet.length > 0) return failure("mismatch", `The signature is good, but ${unmet.join("; and ")}.`);
  return { ok: true, id: String(fields.id), keyId: signature.keyId, unsigned };
}

/** A result has all three fields. The event `result` has its `type` besides, and the output only with `--json`. */
function unsignedIn(fields: Record<string, unknown>): string[] {
  const present = RESULT_FIELDS.filter((name) => name in fields);
  if (fields.type === "result" && "ok" in fields) return [...present, "type"];
  return present.length === RESULT_FIELDS.length ? present : [];
}

function isSignature(value: unknown): value is Signature {
  const { algorithm, keyId, value: text, ...rest } = (value ?? {}) as Record<string, unknown>;
  if (algorithm !== "ed25519" || typeof keyId !== "string" || typeof text !== "string") return false;
  return KEY_ID.test(keyId) && SIGNATURE_VALUE.test(text) && Object.keys(rest).length === 0;
}

/** JSON.parse keeps the last of two equal keys, while a person or another parser may read the first. */
function parseStrictly(text: string): unknown {
  const value: unknown = JSON.parse(text.replace(/^\ufeff/, ""));
  if (countKeys(text) !== countKeys(JSON.stringify(value))) throw new Error("an object has the same key twice");
  return value;
}

function countKeys(json: string): number {
  let count = 0;
  let inString = false;
  for (let at = 0; at < json.length; at++) {
    if (json[at] === "\\") at++;
    else if (json[at] === '"') inString = !inString;
    else if (json[at] === ":" && !inString) count++;
  }
  return count;
}

function failure(reason: Failure["reason"], message: string): Failure {
  return { ok: false, reason, message };
}
