/** An encoded form that is shorter than this could stand in any text. */
const MIN_ENCODED = 8;

/** How servers write text into a URL, JSON or HTML. They disagree on which characters need it. */
const ESCAPES: ((text: string) => string)[] = [
  (text) => text,
  encodeURI,
  encodeURIComponent,
  (text) => encodeURIComponent(encodeURIComponent(text)),
  (text) => new URLSearchParams({ "": text }).toString().slice(1),
  (text) => text.replace(/[^\w.~/-]/g, (character) => `%${codeOf(character)}`),
  (text) => text.replace(/[^a-z0-9]/gi, (character) => `%${codeOf(character)}`),
  (text) => text.replace(/./g, (character) => `%${codeOf(character)}`),
  (text) => JSON.stringify(text).slice(1, -1),
  (text) => JSON.stringify(text).slice(1, -1).replaceAll("/", "\\/"),
  (text) => text.replace(/[+<>&'"]/g, (character) => `\\u00${codeOf(character)}`),
  (text) => text.replace(/[=<>&']/g, (character) => `\\u00${codeOf(character)}`),
  (text) => text.replace(/[+<>&'"]/g, (character) => `&#${character.charCodeAt(0)};`),
  (text) => text.replace(/[/=<>&'"]/g, (character) => `&#x${codeOf(character)};`),
  (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll('"', "&quot;"),
];

/** The ways in which a reply may quote a secret of printable ASCII, in lower case. */
export function spellingsOf(secret: string): string[] {
  const forms = [
    secret,
    Buffer.from(secret).toString("hex"),
    ...base64Forms(secret, "base64"),
    ...base64Forms(secret, "base64url"),
  ];
  const encoded = forms.flatMap((form) => ESCAPES.map((escape) => escape(form))).filter(isLongEnough);
  return [secret, ...encoded].map((spelling) => spelling.toLowerCase());
}

/**
 * Base64 takes three bytes at a time, so a secret inside a longer text has three forms, by what comes before it. Each is
 * cut to the characters that depend on the secret alone, and also given with the end that it has when nothing follows.
 */
function base64Forms(secret: string, alphabet: "base64" | "base64url"): string[] {
  return [0, 1, 2].flatMap((before) => {
    const whole = Buffer.from(" ".repeat(before) + secret).toString(alphabet);
    const [start, end] = [Math.ceil((before * 8) / 6), Math.floor(((before + secret.length) * 8) / 6)];
    return [whole.slice(start, end), whole.slice(start).replace(/=+$/, "")];
  });
}

function isLongEnough(spelling: string): boolean {
  return spelling.length >= MIN_ENCODED;
}

function codeOf(character: string): string {
  return character.charCodeAt(0).toString(16);
}
