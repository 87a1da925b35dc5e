// The secret values in a file, known by what the file holds. A mistake here changes what a run reads, so a value that
// looks like an example, a reference or a path is left alone.
import { nameOf } from "../base/paths.js";
import { findCredentials, joinSpans, type CredentialSearch, type CredentialSpan } from "./patterns.js";

/** `bytes.subarray(start, end)` is the value alone. */
export type SecretSpan = Pick<CredentialSpan, "start" | "end">;

const ANYWHERE: CredentialSearch = { token: "certain", privateKey: "certain", url: "certain" };
const IN_SETTINGS: CredentialSearch = { setting: "likely", element: "likely", login: "likely", flag: "likely" };
/** git takes a token in a user name's place, and sends any header. */
const IN_GIT_CONFIG: CredentialSearch = { url: "likely", gitSetting: "certain" };

const GIT_CONFIG = /(?:^|\/)(?:\.gitconfig[^/]*|config\.worktree|[^/]*\.?git\/(?:.+\/)?config(?:\.lock)?)$/;
const REPOSITORY_CONFIG = /^\[core\]\s+repositoryformatversion/;
const SETTINGS_NAME =
  /^\.|^[^.]*$|\.(?:json[c5]?|ya?ml|toml|ini|cfg|cnf|conf|config|properties|xml|hcl|env|(?:ba|z)?sh|fish|service|http|local)$/i;
/** In source code, only a quoted value is a literal. */
const SETTINGS_IN_CODE = /(?:config|settings|secrets?|credentials?|local)[^/]*\.(?:[cm]?[jt]s|py|rb|php|exs|lua|tf)$/i;

const EXAMPLE = /example|placeholder|change_?-?(?:me|it|this)|redacted|your[_-]|[_-]here$|x{6}|\*{3}|\.{3}/i;
const EXAMPLE_PASSWORD =
  /^(?:(?:my|the|db)?[_-]?(?:pass(?:w(?:or)?d)?|pwd?|secret|token)|postgres|mysql|root|admin|guest|user|test|dev|bar)$/i;
/** A variable, a template's blank, or an entry of a password manager. */
const REFERENCE = /^\$|\$[{(]|\{\{|^\{\w*\}$|^%\(?\w+\)?[s%]?$|^#\{|^(?:op|vault|env|file|keyring):/;
const PATH_OR_VERSION = /^(?:~|\.{1,2})?\/[\w.-]+(?:\/[\w.@-]+)*$|^[\^~>=<v ]*\d+\.\d+\.[\dx]|^\w+:\/\//;
/** The name of a variable or a field, or a call. */
const IDENTIFIER = /^[A-Z]+(?:_[A-Z]+)+$|^[A-Za-z_]+(?:\.[A-Za-z_]+)+$|^[A-Za-z_.:]+[([]/;
const PUBLIC_KEY = /(?:public|publishable|site|signing|cache|partition|sort|primary)[_-]?key["']?\s*[=:]\s*["']?$/i;
const SHORTEST_VALUE = 8;
/** A shorter value without a digit is more often a word. */
const SHORTEST_WORDS = 12;

/** In the order of the file. `name` is the file's name or its path: git's config is known by its directory. */
export function secretSpans(bytes: Buffer, name: string): SecretSpan[] {
  const text = bytes.toString("latin1");
  const isCode = SETTINGS_IN_CODE.test(nameOf(name));
  const isSettings = isCode || isSettingsName(nameOf(name));
  const byShape = findCredentials(text, ANYWHERE).filter((span) => !isExample(text, span));
  const isGitConfig = GIT_CONFIG.test(name) || REPOSITORY_CONFIG.test(text.slice(0, 200));
  const inGit = isGitConfig ? findCredentials(text, IN_GIT_CONFIG) : [];
  const byKey = isSettings ? findCredentials(text, IN_SETTINGS).map((span) => withoutSyntax(text, span)) : [];
  const literals = byKey.filter((span) => isLiteral(text, span) && (!isCode || isQuoted(text, span)));
  return joinSpans([...byShape, ...inGit, ...literals]).flatMap(({ start, end }) =>
    end > start ? { start, end } : [],
  );
}

/** The same file with `mark` in place of each secret value. Every other byte stays. */
export function blank(bytes: Buffer, name: string, mark: string = ""): Buffer {
  const kept: Buffer[] = [];
  let position = 0;
  for (const { start, end } of secretSpans(bytes, name)) {
    kept.push(bytes.subarray(position, start), Buffer.from(mark));
    position = end;
  }
  return Buffer.concat([...kept, bytes.subarray(position)]);
}

export function isSettingsName(name: string): boolean {
  return SETTINGS_NAME.test(name);
}

/** A bare value ends where a connection string's next part begins, and before the punctuation of the text around it. */
function withoutSyntax(text: string, span: CredentialSpan): CredentialSpan {
  const at = isQuoted(text, span) ? -1 : text.slice(span.start, span.end).search(/;\w{1,32}(?:=|$)|[;,)}]{1,4}$/);
  return at < 0 ? span : { ...span, end: span.start + at };
}

function isExample(text: string, { kind, start, end }: CredentialSpan): boolean {
  const value = text.slice(start, end);
  if (kind === "privateKey") return false;
  if (kind === "token") return /example|x{8}/i.test(value);
  return EXAMPLE.test(value) || EXAMPLE_PASSWORD.test(value) || REFERENCE.test(value);
}

function isLiteral(text: string, span: CredentialSpan): boolean {
  const value = text.slice(span.start, span.end).replace(/^(?:bearer|basic|token) /i, "");
  if (value.length < (/\d/.test(value) ? SHORTEST_VALUE : SHORTEST_WORDS) || /[^!-~]/.test(value)) return false;
  if (EXAMPLE.test(value) || REFERENCE.test(value) || PATH_OR_VERSION.test(value) || IDENTIFIER.test(value))
    return false;
  return !PUBLIC_KEY.test(text.slice(Math.max(0, span.start - 40), span.start));
}

function isQuoted(text: string, { start }: SecretSpan): boolean {
  return text[start - 1] === '"' || text[start - 1] === "'";
}
