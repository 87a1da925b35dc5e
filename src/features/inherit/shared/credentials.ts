// An allowlist decides which settings are carried. These judge what is written in one that it lets through.

/** Up to the last `@`, since people leave one in a password unescaped. */
const LOGIN = /\b([a-z][a-z0-9+.-]{0,20}:\/\/)([^\s/]{1,8192})@/gi;
/** A password with a slash in it, which hides the login from any parser of URLs. */
const BROKEN_LOGIN = /:\/\/[^\s/:@[]{0,256}:(?!\d+[/\s,|])[^\s@]{1,8192}@/;
const KNOWN_TOKEN = /\b(?:gh[pousr]_|github_pat_|glpat-|npm_|pypi-|xox[a-z]-|sk-|AKIA|eyJ)[\w-]{12}|PRIVATE KEY-----/;
const SECRET_WORD = /token|secret|passw|passphrase|api[_-]?key|access[_-]?key|bearer|authorization|cookie/i;
const SECRET_IN_QUERY = /[?&][\w-]{0,40}(?:token|secret|passw|key|auth|sig)[\w-]{0,40}=/i;
/** As curl, sshpass and their kin take a login. */
const LOGIN_OPTION =
  /\s(?:-u|--user)[\s=]*["']?[^\s:]{1,256}:\S|\bsshpass\b|(?:_KEY|_PASS|_PWD|_PAT|_AUTH)=["']?[^$"']/;
const VARIABLE = /\$\{?\w+\}?/g;
const LONG_WORD = /[A-Za-z0-9]{20,}/g;

/** The text with the login taken out of each URL. A token may stand in a user name's place, so only ssh keeps one. */
export function withoutLogins(text: string): string {
  return text.replace(LOGIN, (url: string, scheme: string, login: string) =>
    /ssh/i.test(scheme) && !login.includes(":") ? url : scheme,
  );
}

export function namesCredential(name: string): boolean {
  return SECRET_WORD.test(name);
}

/** For any text. */
export function showsCredential(text: string): boolean {
  return withoutLogins(text) !== text || [BROKEN_LOGIN, KNOWN_TOKEN, SECRET_IN_QUERY].some((form) => form.test(text));
}

/** Some registries and forges take the token as a part of the path. A host's name is never one. */
export function urlMayHoldCredential(url: string): boolean {
  return showsCredential(url) || hasRandomWord(url.replace(/:\/\/[^/\s]*/g, ""));
}

/** A command can hold one in any form, so a hint is enough. A variable's name is no hint: its value stays outside. */
export function commandMayHoldCredential(command: string): boolean {
  const literal = command.replace(VARIABLE, "$");
  return showsCredential(command) || SECRET_WORD.test(literal) || LOGIN_OPTION.test(literal) || hasRandomWord(literal);
}

function hasRandomWord(text: string): boolean {
  return (text.match(LONG_WORD) ?? []).some((word) => /\d/.test(word) || /(?:[a-z]*[A-Z]){6}/.test(word));
}
