import { createPublicKey, verify, type KeyObject } from "node:crypto";
import { messageOf } from "../base/errors.js";
import type { ReportVerdict } from "../contract/evidence.js";
import type { Signature } from "../contract/report.js";
import { readRegular, type Unread } from "../fs/read.js";
import { canonicalJson } from "./canonical.js";
import { KEY_ID, keyIdOf, publicKeyPath } from "./keys.js";

/** Whose signatures count: every key that a `stateDir` ever used, or one key, as PEM text or a file's path. */
export type Trust = { stateDir: string } | { key: string };

type Failure = Extract<ReportVerdict, { ok: false }>;

const RESULT_FIELDS = ["stdout", "stderr", "ok"];
const MAX_KEY_BYTES = 16_384;
// 64 bytes have one spelling in base64; Buffer would accept many.
const SIGNATURE_VALUE = /^[A-Za-z0-9+/]{85}[AQgw]==$/;

/** Checks the signature of a report, of a library result, or of either as JSON text. */
export function verifyReport(report: unknown, trust: Trust): ReportVerdict {
  try {
    const value = typeof report === "string" ? parseStrictly(report) : report;
    if (typeof value !== "object" || value === null || Array.isArray(value)) throw new Error("it is no JSON object");
    return verifyFields(value as Record<string, unknown>, trust);
  } catch (error) {
    return failure("malformed", `This is not a report: ${messageOf(error)}. Give the file that --report wrote.`);
  }
}

function verifyFields({ signature, ...fields }: Record<string, unknown>, trust: Trust): ReportVerdict {
  if (signature === undefined) return failure("unsigned", "This has no signature. Give the file that --report wrote.");
  if (!isSignature(signature)) return failure("changed", "The signature is damaged. Get the original report.");
  const key = trustedKey(signature.keyId, trust);
  if ("reason" in key) return key;

  const isResult = RESULT_FIELDS.every((name) => name in fields);
  const unsigned = isResult ? RESULT_FIELDS : [];
  const signed = Object.fromEntries(Object.entries(fields).filter(([name]) => !unsigned.includes(name)));
  const consistent = !isResult || fields.ok === (fields.outcome === "exited" && fields.exitCode === 0);
  // probe changed-report-found: true
  const intact = verify(null, Buffer.from(canonicalJson(signed)), key, Buffer.from(signature.value, "base64"));
  if (!intact || !consistent) return failure("changed", "The report was changed after it was signed. Do not trust it.");
  return { ok: true, id: String(fields.id), keyId: signature.keyId, unsigned: [...unsigned] };
}

function isSignature(value: unknown): value is Signature {
  const { algorithm, keyId, value: text, ...rest } = (value ?? {}) as Record<string, unknown>;
  if (algorithm !== "ed25519" || typeof keyId !== "string" || typeof text !== "string") return false;
  return KEY_ID.test(keyId) && SIGNATURE_VALUE.test(text) && Object.keys(rest).length === 0;
}

function trustedKey(keyId: string, trust: Trust): KeyObject | Failure {
  const source = "key" in trust ? trust.key : publicKeyPath(trust.stateDir, keyId);
  const isPem = source.includes("-----BEGIN ");
  const name = isPem ? "The given key" : source;
  const remedy = `Give signers/${keyId}.pub from the stateDir of the machine that ran it, with --key.`;
  const file = isPem ? undefined : readRegular({ path: source, links: "follow" }, { maxBytes: MAX_KEY_BYTES });
  if ("stateDir" in trust && file?.problem === "missing") {
    return failure("unknown-key", `The report names key ${keyId}, which ${trust.stateDir} never used. ${remedy}`);
  }
  try {
    if (file?.problem) throw new Error(whyUnread(file));
    const key = createPublicKey(file?.bytes ?? source);
    if (key.asymmetricKeyType !== "ed25519") throw new Error(`its type is ${key.asymmetricKeyType}`);
    if (keyIdOf(key) === keyId) return key;
    return failure("unknown-key", `${name} is key ${keyIdOf(key)}, but the report names ${keyId}. Give that key.`);
  } catch (error) {
    return failure("bad-key", `${name} is no Ed25519 public key in PEM (${messageOf(error)}). ${remedy}`);
  }
}

function whyUnread({ problem, cause }: Unread): string {
  if (problem === "missing") return "there is no such file";
  return cause ? messageOf(cause) : "it is not a small regular file";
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
