import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject } from "node:crypto";
import { sha256 } from "../base/digest.js";
import { messageOf } from "../base/errors.js";
import { CageError } from "../contract/errors.js";
import type { PublicKey } from "../contract/evidence.js";
import { statePath } from "../state/kind.js";
import { SIGNERS, SIGNING_KEY } from "../state/kinds.js";
import { Records } from "../state/records.js";

export const KEY_ID = /^[0-9a-f]{32}$/;

export interface SigningKey {
  keyId: string;
  privateKey: KeyObject;
  /** The file's text, by which a replacement is noticed. */
  source: string;
}

/** The key that signs reports in this `stateDir`, made on first use. `known` saves parsing an unchanged file again. */
export function loadSigningKey(stateDir: string, known?: SigningKey): SigningKey {
  const file = new Records(stateDir, SIGNING_KEY);
  const source = file.read() ?? createKey(file);
  const key = source === known?.source ? known : parseKey(file.path(), source);
  // Kept before anything is signed, so that every report outlives its private key.
  const signers = new Records(stateDir, SIGNERS);
  if (!signers.read(`${key.keyId}.pub`)) signers.publish(`${key.keyId}.pub`, publicPem(key));
  return key;
}

/** The public half of the current key: what `verifyReport` needs on another machine. */
export function publicKey(stateDir: string): PublicKey {
  try {
    const key = loadSigningKey(stateDir);
    return { keyId: key.keyId, pem: publicPem(key), path: publicKeyPath(stateDir, key.keyId) };
  } catch (cause) {
    const message = `The signing key in ${stateDir} cannot be used: ${messageOf(cause)}. Mend that, or set another stateDir.`;
    throw new CageError("STATE_UNAVAILABLE", message, { cause });
  }
}

export function publicKeyPath(stateDir: string, keyId: string): string {
  return statePath(stateDir, SIGNERS, `${keyId}.pub`);
}

/** The first half of the SHA-256 of the raw public key. */
export function keyIdOf(key: KeyObject): string {
  const raw = Buffer.from(key.export({ format: "jwk" }).x ?? "", "base64url");
  return sha256(raw).slice(0, 32);
}

function createKey(file: Records<string>): string {
  const { privateKey } = generateKeyPairSync("ed25519");
  file.publish(undefined, privateKey.export({ type: "pkcs8", format: "pem" }).toString());
  // Another process may have won the race.
  return file.read() ?? "";
}

function parseKey(path: string, source: string): SigningKey {
  let cause: unknown;
  try {
    const privateKey = createPrivateKey(source);
    if (privateKey.asymmetricKeyType === "ed25519") return { keyId: keyIdOf(privateKey), privateKey, source };
  } catch (error) {
    cause = error;
  }
  throw new Error(`${path} is not an Ed25519 private key in PEM (move it away, and a new one is made)`, { cause });
}

function publicPem(key: SigningKey): string {
  return createPublicKey(key.privateKey).export({ type: "spki", format: "pem" }).toString();
}
