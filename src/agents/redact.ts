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
const START = /(?:(?<![A-Za-z0-9])|(?<=%[0-9A-Fa-f]{2}|\\[nrt]))/.source;
const SHAPES = [
  // A private key, to the end of the text if it was cut short.
  /-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----[^]*?(?:-----END [A-Z0-9 ]{0,40}-----|$)/,
  // A Telegram bot token, which follows "/bot" directly in a URL.
  /(?<!\d)\d{6,12}(?::|%3[Aa])[\w-]{34,35}(?![\w-])/,
  // The password in a URL.
  /(?<=:\/\/[^\s/:@]{0,64}:)[^\s/@"'<>]{1,512}(?=@)/,
  /(?<=hooks\.slack\.com\/services\/|discord(?:app)?\.com\/api\/webhooks\/)[\w/-]{20}[\w/-]*/,
  // A JSON web token, and a Discord bot token.
  /(?<![\w-])eyJ[\w-]{8}[\w-]*\.eyJ[\w-]+\.[\w-]*/,
  /(?<![\w-])[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27}[\w-]*/,
].map((shape) => shape.source);
const PREFIXED_KEYS = [
  /sk-(?:proj|ant|svcacct|admin|or)-[\w-]{16}[\w-]*/, // OpenAI, Anthropic, OpenRouter
  /sk-(?=[\w-]{0,200}[A-Z\d])[\w-]{20}[\w-]*/, // Not "sk-learn-compatible-estimators"
  /[sr]k_(?:live|test)_\w{16}\w*/, // Stripe
  /AIza[\w-]{35}[\w-]*|ya29\.[\w-]{20}[\w.-]*/, // Google
  /(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])/, // AWS
  /gh[pousr]_\w{30}\w*|github_pat_\w{30}\w*|glpat-[\w-]{20}[\w-]*/, // GitHub, GitLab
  /(?:xox[abeprs]|xapp)-[\w-]{10}[\w-]*/, // Slack
  /(?:npm|hf)_[A-Za-z0-9]{34}\w*|pypi-AgE[\w-]{40}[\w-]*/, // npm, Hugging Face, PyPI
].map((shape) => shape.source);

/** Takes well-known shapes of secret, and the given credentials, out of text. */
export function createRedactor(credentials: string[]): Redactor {
  const spellings = credentials.filter((value) => value.length >= SHORTEST_CREDENTIAL).flatMap(spell);
  const literals = [...new Set(spellings)].sort((one, other) => other.length - one.length);
  const shapes = new RegExp([...SHAPES, `${START}(?:${PREFIXED_KEYS.join("|")})`].join("|"), "g");
  let count = 0;
  const mark = (found: string): string => {
    if (found !== MARK) count += 1;
    return MARK;
  };
  // Credentials go first: a shape might match only a part of one.
  const text = (written: string): string =>
    literals.reduce((rest, literal) => rest.replaceAll(literal, mark), written).replace(shapes, mark);
  return { text, json: <Value>(value: Value) => mapStrings(value, text) as Value, count: () => count };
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
