import { createPublicKey, type KeyObject } from "node:crypto";
import { messageOf } from "../base/errors.js";
import type { Trust } from "../contract/evidence.js";
import { readRegular, type Unread } from "../fs/read.js";
import { keyIdOf, publicKeyPath } from "./keys.js";

interface Untrusted {
  reason: "unknown-key" | "bad-key";
  message: string;
}

const MAX_KEY_FILE_BYTES = 2 ** 20;
const PEM_START = "-----BEGIN ";

/** The key with this id, if it is among those that count. */
export function trustedKey(keyId: string, trust: Trust): KeyObject | Untrusted {
  const remedy = `Give signers/${keyId}.pub from the stateDir of the machine that ran it, with --key.`;
  const sources = "key" in trust ? [trust.key].flat() : [publicKeyPath(trust.stateDir, keyId)];
  const keys: KeyObject[] = [];
  for (const source of sources) {
    const isPem = source.includes(PEM_START);
    const file = isPem ? undefined : readRegular({ path: source, links: "follow" }, { maxBytes: MAX_KEY_FILE_BYTES });
    if ("stateDir" in trust && file?.problem === "missing") {
      const message = `The report names key ${keyId}, which ${trust.stateDir} never used. ${remedy}`;
      return { reason: "unknown-key", message };
    }
    try {
      if (file?.problem) throw new Error(whyUnread(file));
      keys.push(...keysIn(file?.bytes.toString() ?? source));
    } catch (error) {
      const name = isPem ? "The given key" : source;
      return { reason: "bad-key", message: `${name} is no Ed25519 public key in PEM (${messageOf(error)}). ${remedy}` };
    }
  }
  const found = keys.find((key) => keyIdOf(key) === keyId);
  if (found) return found;
  const given = keys.map(keyIdOf).join(", ") || "none";
  return { reason: "unknown-key", message: `The report names key ${keyId}, and you gave ${given}. Give that key.` };
}

function keysIn(text: string): KeyObject[] {
  const blocks = text.split(PEM_START).slice(1);
  if (blocks.length === 0) throw new Error("it holds no key");
  return blocks.map((block) => {
    const key = createPublicKey(PEM_START + block);
    if (key.asymmetricKeyType !== "ed25519") throw new Error(`its type is ${key.asymmetricKeyType}`);
    return key;
  });
}

function whyUnread({ problem, cause }: Unread): string {
  if (problem === "missing") return "there is no such file";
  return cause ? messageOf(cause) : "it is not a small regular file";
}
