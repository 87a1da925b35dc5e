export interface Redactor {
  text(text: string): string;
  /** The same JSON value with every string in it redacted. */
  json<Value>(value: Value): Value;
  count(): number;
}

const MARK = "[redacted]";
/** Anything shorter would be found in ordinary words. */
const SHORTEST_CREDENTIAL = 6;

// A run writes the text, so each shape takes linear time. None ends in \b, which would miss a key that ends in "-".
// Each looks behind only after its first characters, as the engine can then skip ahead to those.
const SHAPES = [
  // A private key, to the end of the text if it was cut short.
  /-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----[^]*?(?:-----END [A-Z0-9 ]{0,40}-----|$)/g,
  // A Telegram bot token, which follows "/bot" directly in a URL.
  /\d{6}(?<!\d{7})\d{0,6}(?::|%3[Aa])[\w-]{34}[\w-]*/g,
  // A Discord bot token, and a JSON web token.
  /[MNO](?<![\w-].)[\w-]{23,27}\.[\w-]{6}\.[\w-]{27}[\w-]*/g,
  /eyJ(?<![\w-]...)[\w-]{8}[\w-]*\.eyJ[\w-]+\.[\w-]*/g,
  prefixed("sk-", /(?:proj|ant|svcacct|admin|or)-[\w-]{16}[\w-]*/), // OpenAI, Anthropic, OpenRouter
  prefixed("sk-", /(?=[\w-]{0,40}[A-Z\d])[\w-]{20}[\w-]*/), // Not "sk-learn-compatible-estimators"
  prefixed("[sr]k_", /(?:live|test)_\w{16}\w*/), // Stripe
  prefixed("AIza", /[\w-]{35}[\w-]*/), // Google
  prefixed("ya29", /\.[\w-]{20}[\w.-]*/),
  prefixed("A[KS]IA", /[A-Z0-9]{16}(?![A-Za-z0-9])/), // AWS
  prefixed("gh[pousr]_|github_pat_|glpat-", /[\w-]{20}[\w-]*/), // GitHub, GitLab
  prefixed("xox[abeprs]-|xapp-", /[\w-]{10}[\w-]*/), // Slack
  prefixed("npm_|hf_", /[A-Za-z0-9]{34}\w*/), // npm, Hugging Face
  prefixed("pypi-AgE", /[\w-]{40}[\w-]*/),
];
/** In these the first group stays: the password in a URL, and the secret part of a webhook's. */
const IN_URLS = [
  /(:\/\/[^\s/:@]{0,64}:)([^\s/@"'<>]{1,512})(?=@)/g,
  /(hooks\.slack\.com\/services\/|discord(?:app)?\.com\/api\/webhooks\/)([\w/-]{20}[\w/-]*)/g,
];

/** Takes well-known shapes of secret, and the given credentials, out of text. */
export function createRedactor(credentials: string[]): Redactor {
  const spellings = credentials.filter((value) => value.length >= SHORTEST_CREDENTIAL).flatMap(spell);
  const literals = [...new Set(spellings)].sort((one, other) => other.length - one.length);
  let count = 0;
  const mark = (found: string): string => {
    if (found !== MARK) count += 1;
    return MARK;
  };
  const text = (written: string): string => {
    // Credentials go first: a shape might match only a part of one.
    const rest = [...literals, ...SHAPES].reduce<string>((left, secret) => left.replaceAll(secret, mark), written);
    return IN_URLS.reduce(
      (left, shape) => left.replace(shape, (_, kept: string, found: string) => kept + mark(found)),
      rest,
    );
  };
  return { text, json: <Value>(value: Value) => mapStrings(value, text) as Value, count: () => count };
}

/** A key that starts a word, or follows an escape such as `%20` or `\n`. */
function prefixed(prefix: string, rest: RegExp): RegExp {
  const start = /(?:^|[^A-Za-z0-9]|%[0-9A-Fa-f]{2}|\\[nrt])/.source;
  return new RegExp(`(?:${prefix})(?<=${start}(?:${prefix}))${rest.source}`, "g");
}

function spell(credential: string): string[] {
  const bytes = Buffer.from(credential);
  // The last characters of base64 depend on what follows, such as the newline of an echo.
  const base64 = bytes.subarray(0, bytes.length - (bytes.length % 3)).toString("base64");
  return [credential, encodeURIComponent(bytes.toString()), JSON.stringify(credential).slice(1, -1), base64];
}

function mapStrings(value: unknown, change: (text: string) => string): unknown {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((entry) => mapStrings(entry, change));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, entry]) => [change(key), mapStrings(entry, change)]));
}
