// The one table of what a credential looks like. Each caller picks the kinds that it looks for, and how strictly.

/**
 * Each level includes those before it.
 * - `certain`: hardly anything else looks like this. For closing a file or changing text.
 * - `likely`: usually a credential. For leaving out a setting, and saying so.
 * - `possible`: a hint. For places where a mistake costs little.
 */
export type Strictness = "certain" | "likely" | "possible";

export type CredentialKind =
  | "token" // A well-known service's, by its shape
  | "privateKey"
  | "url" // A login in a URL, or the secret part of a webhook's
  | "query" // A value in a URL's query
  | "setting" // A literal value under a credential's key, in a settings file
  | "element" // The same in XML and PHP, and under the odd keys of Docker, Rails and Kubernetes
  | "gitSetting" // The same in git's config, and a header that git is to send
  | "flag" // The value of a credential's flag: `--token VALUE`
  | "argument" // The same in a command line or a header: `--token VALUE`, `API_KEY=VALUE`
  | "login" // As curl, mysql and sshpass take one
  | "randomWord"
  | "uuid";

/** A kind that is not named is not looked for. */
export type CredentialSearch = Partial<Record<CredentialKind, Strictness>>;

/** `text.slice(start, end)` is the credential alone, without its key or the rest of its URL. */
export interface CredentialSpan {
  kind: CredentialKind;
  start: number;
  end: number;
}

/** Whether a variable, a key or a flag of this name holds a credential. */
export function isCredentialName(name: string, strictness: Strictness): boolean {
  return upTo(NAMES, strictness).some((pattern) => pattern.test(name));
}

export function holdsCredential(text: string, search: CredentialSearch): boolean {
  return patternsFor(search).some(({ pattern }) => pattern.test(text));
}

/** In the order of the text. Spans that overlap are joined. */
export function findCredentials(text: string, search: CredentialSearch): CredentialSpan[] {
  return joinSpans(patternsFor(search).flatMap(({ kind, pattern }) => spansOf(text, kind, pattern)));
}

/** Sorts them, and makes one of those that overlap. */
export function joinSpans(found: CredentialSpan[]): CredentialSpan[] {
  const joined: CredentialSpan[] = [];
  for (const span of found.sort((one, other) => one.start - other.start)) {
    const last = joined.at(-1);
    if (last && span.start < last.end) last.end = Math.max(last.end, span.end);
    else joined.push(span);
  }
  return joined;
}

/** Every other character stays as it is. */
export function replaceCredentials(text: string, search: CredentialSearch, replace: (found: string) => string): string {
  let result = "";
  let position = 0;
  for (const { start, end } of findCredentials(text, search)) {
    result += text.slice(position, start) + replace(text.slice(start, end));
    position = end;
  }
  return result + text.slice(position);
}

/** The text with the login taken out of each URL. */
export function withoutLogins(text: string): string {
  return text.replace(new RegExp(ANY_LOGIN, "gi"), "://");
}

/** The text of every pattern. What was found to hold nothing under another table has to be read again. */
export function allPatterns(): string {
  return Object.values(SHAPES)
    .flatMap((levels) => upTo(levels, "possible"))
    .join("\n");
}

type Levels = Partial<Record<Strictness, RegExp[]>>;

const LEVELS: Strictness[] = ["certain", "likely", "possible"];

/** How the name of a credential ends. */
const CERTAIN_ENDING = "token|secret|passw(?:or)?d|passphrase|(?:api|access|secret)[_-]?key|[_-]pat";
const ENDING = `(?:${CERTAIN_ENDING}|credentials?|authorization|[_-]key)`;

const NAMES: Levels = {
  certain: [ignoringCase(`(?:${CERTAIN_ENDING})$`), /(?:^|[_-]|smtp)pass$|^_auth$|^npmAuthIdent$/i],
  // A lower-case "key" is more often a keyboard's or a table's.
  likely: [ignoringCase(`${ENDING}$`), /^(?:KEY|PAT)$|_PWD$/],
  possible: [/token|secret|passw|passphrase|(?:api|access)[_-]?key|bearer|authorization|cookie/i],
};

/**
 * A token may stand in a user name's place, so only ssh's user name is no login.
 * People leave an `@` in a password unescaped, so the login goes up to the last one.
 */
const ANY_LOGIN = /:\/\/(?:(?<!ssh(?:\+git)?:\/\/)|(?=[^\s/:]{0,256}:[^\s/]{0,8192}@))(?<secret>[^\s/]{1,8192})@/i;
const KEY_BEGINS = "-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----";
/** The body may be in a string of JSON or of source code, and may open with a header. */
const KEY_BODY = String.raw`(?:[\s"',+]|\\[nr]){0,64}(?:[A-Za-z0-9+/]{40}|Proc-Type:|Version:|Comment:)`;
/** To the end of the text, if the key was cut short. */
const KEY_REST = "[^]*?(?:-----END [A-Z0-9 ]{0,40}-----|$)";
/** Up to the closing quote if it is quoted, and otherwise one word. */
const VALUE = String.raw`(?<secret>(?<=")(?:[^"\\\r\n]|\\.){1,8192}|(?<=')[^'\r\n]+|(?:(?:bearer|basic) )?[^\s"']+)`;
const ASSIGNS = String.raw`["']?[ \t]{0,64}[=:][ \t]{0,64}["']?`;
/** A variable, a template's blank, a nested table and a switch hold nothing. */
const LITERAL = String.raw`(?![\s"'$<{[%=:*]|(?:bearer|basic) \$|(?:true|false|null|none)\b)`;
/** A `$VARIABLE`, a `<blank>`, the next flag and a permission rule's `*` are no value. */
const LITERAL_ARGUMENT = String.raw`["']?(?![\s"'$*)<-]|\{\{|(?:bearer|basic) \$)`;
const PASSWORD = String.raw`["']?(?<secret>[^\s"'$*):][^\s"']*)`;

// The group `secret` is the credential. Without one, the whole match is.
// A run may write the text, so each pattern takes linear time: a part that can still fail is bounded, or ends where the
// next match could begin. None ends in \b, which would miss a token that ends in "-".
const SHAPES: Record<CredentialKind, Levels> = {
  token: {
    // Each looks behind only after its first characters, as the engine can then skip ahead to those.
    certain: [
      /\d{6}(?<!\d{7})\d{0,6}(?::|%3[Aa])[\w-]{34}[\w-]*/, // Telegram, whose token follows "/bot" directly in a URL
      /[MNO](?<![\w-].)[\w-]{23,27}\.[\w-]{6}\.[\w-]{27}[\w-]*/, // Discord
      /eyJ(?<![\w-]...)[\w-]{8}[\w-]*\.eyJ[\w-]+\.[\w-]*/, // A JSON web token
      prefixed("sk-", /(?:proj|ant|svcacct|admin|or)-[\w-]{16}[\w-]*/), // OpenAI, Anthropic, OpenRouter
      prefixed("sk-", /(?=[\w-]{0,40}[A-Z\d])[\w-]{20}[\w-]*/), // Not "sk-learn-compatible-estimators"
      prefixed("[sr]k_", /(?:live|test)_\w{16}\w*/), // Stripe
      prefixed("AIza", /[\w-]{35}[\w-]*/), // Google
      prefixed("ya29", /\.[\w-]{20}[\w.-]*/),
      prefixed("A[KS]IA", /[A-Z0-9]{16}(?![A-Za-z0-9])/), // AWS
      prefixed("gh[pousr]_|github_pat_|glpat-", /[\w-]{20}[\w-]*/), // GitHub, GitLab
      prefixed("xox[abeprs]-|xapp-", /[\w-]{10}[\w-]*/), // Slack
      prefixed("npm_|hf_", /[A-Za-z0-9]{34}\w*/), // npm, Hugging Face
      prefixed("AGE-SECRET-KEY-1", /[A-Z\d]{50}[A-Z\d]*/),
      prefixed("pypi-AgE", /[\w-]{40}[\w-]*/),
    ],
    possible: [/\b(?:gh[pousr]_|github_pat_|glpat-|npm_|pypi-|xox[a-z]-|sk-|AKIA|eyJ)[\w-]{12}[\w-]*/],
  },
  privateKey: {
    certain: [new RegExp(`${KEY_BEGINS}(?=${KEY_BODY})${KEY_REST}`)],
    likely: [new RegExp(KEY_BEGINS + KEY_REST)],
    possible: [/PRIVATE KEY-----/],
  },
  url: {
    certain: [
      /:\/\/[^\s/:@]{0,256}:(?!\$(?:\{[^\s/@]{1,256}\}|[A-Z_]{1,256})@)(?<secret>[^\s/@"'<>]{1,4096})(?=@)/,
      /(?:hooks\.slack\.com\/services|discord(?:app)?\.com\/api\/webhooks)\/(?<secret>[\w/-]{20}[\w/-]*)/,
    ],
    likely: [/:\/\/[^\s/:@]{0,256}:(?<secret>[^\s/@]{1,4096})@/, /\bhttps?:\/\/(?<secret>[\w-]{20,4096})@/],
    // The second is a password with a slash in it, which hides the login from any parser of URLs.
    possible: [ANY_LOGIN, /:\/\/[^\s/:@[]{0,256}:(?!\d+[/\s,|])(?<secret>(?:(?!:\/\/)[^\s@]){1,8192})@/],
  },
  query: {
    likely: [/[?&](?=[\w-]{0,40}(?:token|secret|passw|key|auth|sig))[\w-]{1,86}=(?<secret>[^\s&"']*)/i],
    possible: [/:\/\/(?:(?!:\/\/)[^\s?]){1,2048}\?[^\s=]{0,256}=(?<secret>[^\s$][^\s"']*)/],
  },
  setting: {
    certain: [ignoringCase(`(?:_auth|_authToken|_password|npmAuthToken|npmAuthIdent)${ASSIGNS}(?![\\s"'$])${VALUE}`)],
    likely: [ignoringCase(`(?:${ENDING}|[_-]pass|_pwd)${ASSIGNS}${LITERAL}${VALUE}`)],
  },
  element: {
    likely: [
      ignoringCase(`<[\\w.-]{0,40}${ENDING}>(?<secret>[^<\\s]{1,8192})<`),
      ignoringCase(`${ENDING}"\\s{1,64}value="(?<secret>[^"]{1,8192})"`),
      ignoringCase(`define\\( ?["']\\w{0,40}${ENDING}["'], ?["']${VALUE}`),
      ignoringCase(`(?:"auth"|secret_key_base|-key-data)${ASSIGNS}${LITERAL}${VALUE}`),
    ],
  },
  gitSetting: {
    certain: [
      /^[ \t]{0,64}extraheader[ \t]{0,64}=[ \t"]{0,64}(?=.{0,64}(?:auth|token|key|cookie|secret))(?<secret>[^"\r\n]+)/im,
      new RegExp(
        String.raw`^[ \t]{0,64}[\w-]{0,40}(?:${CERTAIN_ENDING}|pass)[ \t]{0,64}=[ \t"]{0,64}(?<secret>[^\s"][^"\r\n]*)`,
        "im",
      ),
      /:\/\/(?<secret>[\w-]{20,4096}):[^\s/@]{0,256}@/,
    ],
  },
  flag: {
    likely: [ignoringCase(`--[\\w-]{0,40}${ENDING}(?: |["'],\\s{0,64})["']?(?![\\s"'$<-])${VALUE}`)],
  },
  argument: {
    likely: [
      ignoringCase(`${ENDING}["']?[=:] ?${LITERAL_ARGUMENT}${VALUE}`),
      ignoringCase(`(?<![\\w-])-[\\w-]{0,40}(?:${ENDING}|-auth|-pass) ${LITERAL_ARGUMENT}${VALUE}`),
      /bearer (?<secret>[^\s"'$*)<]{8}[^\s"']*)/i,
    ],
  },
  login: {
    likely: [
      new RegExp(String.raw`\bcurl\b(?:(?!\bcurl\b).){0,2048}?\s(?:-u|--user)[ =]?["']?[^\s:]{1,256}:${PASSWORD}`),
      new RegExp(String.raw`\bmysql\w*\b(?:(?!\bmysql).){0,2048}?\s-p${PASSWORD}`),
      new RegExp(String.raw`(?:\bsshpass -p ?|\b[Cc]ookie: ?[\w-]+=|(?:_PASS|_PWD|;[Pp]wd)=)${PASSWORD}`),
    ],
    possible: [
      /\s(?:-u|--user)[\s=]{0,64}["']?[^\s:]{1,256}:(?<secret>\S+)/,
      /(?:_KEY|_PASS|_PWD|_PAT|_AUTH)=["']?(?<secret>[^$"'][^\s"']*)/,
      /\bsshpass\b/,
    ],
  },
  randomWord: {
    likely: [/(?<![a-z\d])(?=[a-z]*\d)[a-z\d]{20}[a-z\d]*/i],
    possible: [/(?<![A-Za-z\d])(?=(?:[a-z]*[A-Z]){6})[A-Za-z]{20}[A-Za-z]*/],
  },
  uuid: { possible: [/[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/i] },
};

function upTo(levels: Levels, strictness: Strictness): RegExp[] {
  return LEVELS.slice(0, LEVELS.indexOf(strictness) + 1).flatMap((level) => levels[level] ?? []);
}

function patternsFor(search: CredentialSearch): { kind: CredentialKind; pattern: RegExp }[] {
  const wanted = Object.entries(search) as [CredentialKind, Strictness][];
  return wanted.flatMap(([kind, strictness]) => upTo(SHAPES[kind], strictness).map((pattern) => ({ kind, pattern })));
}

function spansOf(text: string, kind: CredentialKind, pattern: RegExp): CredentialSpan[] {
  // Most texts hold nothing, and this spares them a copy of the pattern.
  if (!pattern.test(text)) return [];
  return Array.from(text.matchAll(new RegExp(pattern, `${pattern.flags}dg`)), (match) => {
    const [start, end] = match.indices?.groups?.secret ?? [match.index, match.index + match[0].length];
    return { kind, start, end };
  });
}

/** A token that starts a word, or follows an escape such as `%20` or `\n`. */
function prefixed(prefix: string, rest: RegExp): RegExp {
  const start = /(?:^|[^A-Za-z0-9]|%[0-9A-Fa-f]{2}|\\[nrt])/.source;
  return new RegExp(`(?:${prefix})(?<=${start}(?:${prefix}))${rest.source}`);
}

function ignoringCase(source: string): RegExp {
  return new RegExp(source, "i");
}
