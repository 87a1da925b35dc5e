import { expect, test } from "vitest";
import {
  findCredentials,
  holdsCredential,
  isCredentialName,
  replaceCredentials,
  withoutLogins,
} from "../../../src/core/secrets/patterns.js";

const LEVELS = ["certain", "likely", "possible"];
const KINDS = ["token", "privateKey", "url", "query", "setting", "argument", "login", "randomWord", "uuid"];
const EVERYTHING = Object.fromEntries(KINDS.map((kind) => [kind, "possible"]));
const filler = (length) => "Ab3dEf6h".repeat(20).slice(0, length);
const pem = (edge) => `-----${edge} RSA PRIVATE KEY-----`;

test.each([
  ["certain", ["GH_PAT", "GITHUB_TOKEN", "apiKey", "AWS_SECRET_ACCESS_KEY", "DB_PASS", "smtppass", "_authToken"]],
  ["likely", ["DEPLOY_KEY", "KEY", "Authorization", "credentials", "MYSQL_PWD"]],
  ["possible", ["TOKEN_FILE", "max_tokens", "cookieFile"]],
  ["no level", ["PATH", "PWD", "key", "signingkey", "askpass", "COMPAT", "bypass"]],
])("names that are a credential's from %s on are none at a stricter level", (level, names) => {
  const expected = LEVELS.includes(level) ? LEVELS.slice(LEVELS.indexOf(level)) : [];
  for (const name of names)
    expect([name, LEVELS.filter((one) => isCredentialName(name, one))]).toEqual([name, expected]);
});

// The credential stands between « and ».
test.each([
  ["token", "certain", `export A=«ghp_${filler(36)}» # mine`],
  ["token", "possible", `«ghp_${filler(12)}»`],
  ["privateKey", "certain", `a\r\n«${pem("BEGIN")}\r\n${filler(64)}\r\n${pem("END")}»\r\nb`],
  ["privateKey", "certain", `{"k": "«${pem("BEGIN")}\\n${filler(64)}\\n${pem("END")}»\\n"}`],
  ["privateKey", "certain", `«${pem("BEGIN")}\nProc-Type: 4,ENCRYPTED\n\n${filler(64)}»`],
  ["privateKey", "likely", `A key begins with «${pem("BEGIN")}, as you know.»`],
  ["url", "certain", "postgres://me:«hunter2»@db/app"],
  ["url", "certain", `https://hooks.slack.com/services/«T0/B0/${filler(24)}»`],
  ["url", "likely", `https://«${filler(40)}»@forge.example/a.git`],
  ["url", "likely", "https://me:«${PASSWORD}»@forge.example/"],
  ["url", "possible", "https://«me»@forge.example/"],
  ["url", "possible", "https://me:«hun/ter2»@forge.example/"],
  ["query", "likely", "https://a.example/?page=1&access_token=«abc»&b=2"],
  ["query", "possible", "https://a.example/?t=«abc»"],
  ["setting", "certain", "//registry.example/:_authToken=«abc»\nfund=false"],
  ["setting", "likely", '{ "GH_PAT": "«two \\" words»", "b": 1 }'],
  ["setting", "likely", "password = '«open sesame»'\r\nuser = 'me'"],
  ["argument", "likely", "vet --token «abc» --fast"],
  ["argument", "likely", "GH_PAT=«abc» make"],
  ["argument", "likely", "-H 'Authorization: «Bearer abc»'"],
  ["login", "likely", "curl -s -u me:«hunter2» https://a.example/"],
  ["login", "likely", "mysql -h db -p«hunter2» app"],
  ["login", "possible", "fetch -u me:«hunter2»"],
  ["randomWord", "likely", `/feed/«${filler(24)}»/`],
  ["randomWord", "possible", "/feed/«aBcDeFgHiJkLmNoPqRsTuV»/"],
  ["uuid", "possible", "/«123e4567-e89b-12d3-a456-426614174000»/"],
])("a %s is found from %s on, and only it is replaced: %j", (kind, level, marked) => {
  const text = marked.replace(/[«»]/g, "");
  const found = LEVELS.filter((strictness) => holdsCredential(text, { [kind]: strictness }));
  expect(found).toEqual(LEVELS.slice(LEVELS.indexOf(level)));
  expect(replaceCredentials(text, { [kind]: level }, (secret) => `«${secret}»`)).toBe(marked);
});

test.each([
  "_authToken=${NPM_TOKEN}",
  'token: "{{ vault.token }}"',
  "use_token = false",
  "password:\n  minimum: 8",
  'password = ""',
  "vet --token $TOKEN",
  "-H 'Authorization: Bearer $TOKEN'",
  "mysql -p:*",
  "ssh://git@forge.example:22/a.git http://localhost:3000/a@b",
  "-----BEGIN PUBLIC KEY-----",
  "The token is read from a file.",
])("%j holds no credential at any level", (text) => {
  expect(findCredentials(text, EVERYTHING)).toEqual([]);
});

test("a credential that several patterns find is one span, and spans come in the order of the text", () => {
  const text = `password=abc https://me:ghp_${filler(36)}@forge.example/`;
  const spans = findCredentials(text, { token: "certain", url: "certain", setting: "likely" });
  expect(spans.map(({ kind, start, end }) => [kind, text.slice(start, end)])).toEqual([
    ["setting", "abc"],
    ["token", `ghp_${filler(36)}`],
  ]);
});

test("a login is taken out of each URL, and only ssh keeps a user name", () => {
  const urls = "https://tok@a/ https://me:p@ss@b/ ssh://git@c:22/ git+ssh://me:pw@d/";
  expect(withoutLogins(urls)).toBe("https://a/ https://b/ ssh://git@c:22/ git+ssh://d/");
});

test.each(
  [
    ["a", "A", "1", " ", "-", "sk-", "eyJ", "-eyJaaaaaaaaa", pem("BEGIN"), "://a:", "://a?", "?key", "&a"],
    ["curl ", "curl -u ", "mysql ", "mysql", " -u", "token", 'token="', "token ", "Cookie:a", "_auth\t"],
  ].flat(),
)("a megabyte of %j is searched in a moment", (unit) => {
  const text = unit.repeat(1_000_000 / unit.length);
  const before = process.cpuUsage();
  findCredentials(text, EVERYTHING);
  isCredentialName(text, "possible");
  expect(process.cpuUsage(before).user / 1000).toBeLessThan(2000);
});
