// A HOME that lasts is open to every command of every run there, so it may hold no login.
import { createHmac } from "node:crypto";
import { sha256 } from "../../core/base/digest.js";
import type { Warning } from "../../core/contract/errors.js";
import { makePlaceholder, makeToken, PLACEHOLDER_END } from "../../core/net/credentials.js";
import type { HomeWriter } from "../../core/run/home/writer.js";
import { leaveAlone } from "../../core/state/gc.js";
import type { RecordKind } from "../../core/state/kind.js";
import { Records } from "../../core/state/records.js";
import { text } from "../../core/state/schema.js";
import { JSON_FORMAT, parseOrNothing } from "../../features/inherit/formats/format.js";
import type { Preset } from "../shared/preset-data.js";

const SEED = "placeholder-seed";

export const LOGINS: RecordKind<string> = {
  name: "login",
  path: "logins",
  key: /^[^.]/,
  schema: text(/./s),
  durable: true,
  lifetime: "for good",
  sweep: leaveAlone,
};

/** Codex reads its placeholder from a file in HOME, so the runs that share a HOME must agree on it. */
export function placeholderFor(stateDir: string, home: string): string {
  const records = new Records(stateDir, LOGINS);
  const fresh = makeToken();
  if (records.read(SEED) === undefined) records.publish(SEED, fresh);
  const seed = records.read(SEED) ?? fresh;
  return makePlaceholder("-", createHmac("sha256", seed).update(home).digest("hex"));
}

/** Moves what a login inside the cage has left in HOME to `stateDir`, where no run can read it. */
export function moveLoginsOut({ command, logins = [] }: Preset, home: HomeWriter, stateDir: string): Warning[] {
  const records = new Records(stateDir, LOGINS);
  return logins.flatMap(({ path, key }): Warning[] => {
    const { bytes } = home.read(path) ?? {};
    if (!bytes?.length) return [];
    const table = key === undefined ? undefined : parseOrNothing(JSON_FORMAT, bytes);
    const isLogin = key === undefined ? !bytes.includes(PLACEHOLDER_END) : Boolean(table?.[key]);
    if (!isLogin) return [];
    const { [key ?? ""]: login, ...rest } = table ?? {};
    const kept = key === undefined ? bytes.toString() : JSON_FORMAT.print({ [key]: login });
    const name = `${command}-${sha256(kept).slice(0, 12)}.json`;
    records.publish(name, kept);
    if (key === undefined) home.remove(path);
    else home.write(path, JSON_FORMAT.print(rest));
    const message = `The cage's ~/${path} held a login that every command there could read, so it is now in ${records.path(name)}. ${command} uses the login that you have outside.`;
    return [{ code: "LOGIN_MOVED", message }];
  });
}
