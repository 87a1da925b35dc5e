const GIT = "src/net/git";
const REQUESTS = "test/net/git-requests.test.js";
const refused = (what) => ["test/net/git.test.js", `a push with ${what} is refused whole, and git says why`];
const unreadable = (what) => [REQUESTS, `a push with ${what} is refused before the forge hears of it`];
const ENDPOINTS = [REQUESTS, "the token goes only to git's own endpoints of the repository, for its own run"];

export default [
  {
    guarantee: "A git token never enters the cage, and serves only the fetch and push of its own repository.",
    mechanism: "The proxy adds it to four exact requests, for the git that holds the run's password.",
    limit: "The run can read every branch of that repository.",
    probes: {
      "git-endpoints-exact": {
        edits: [[`${GIT}/serve.ts`, "repository.localPath + known.path === url", "url.includes(known.path)"]],
        test: ENDPOINTS,
        failure: /other\.git.*200/s,
      },
      "git-password-required": {
        edits: [[`${GIT}/serve.ts`, "!presents(headers[RUN_HEADER], forge.password)", "false"]],
        test: ENDPOINTS,
        failure: /expected 200 to be 403/,
      },
      "git-neighbours-kept": {
        edits: [[`${GIT}/rewrites.ts`, "!rewrites.has(longer)", "false"]],
        test: ["test/net/git.test.js", "every spelling of the repository leads to the proxy, and no neighbour does"],
        failure: /app\.git-two/,
      },
    },
  },
  {
    guarantee: "A push changes only the refs that are listed, and deletes none.",
    mechanism: "The proxy reads its commands strictly, and sends nothing on unless all of them pass.",
    limit: "A forced push to a listed ref passes, and the forge may act on a push, as CI does.",
    probes: {
      "push-refs-listed": {
        edits: [[`${GIT}/objections.ts`, "matchesRef(pattern, decoded(ref))", "true"]],
        test: refused("a branch outside the list"),
        failure: /\+\s+"refs\/heads\/other"/,
      },
      "push-deletes-nothing": {
        edits: [[`${GIT}/objections.ts`, "if (deletes)", "if (false)"]],
        test: refused("a deletion"),
        failure: /-\s+"refs\/heads\/agent\/old"/,
      },
      "push-options-checked": {
        edits: [[`${GIT}/objections.ts`, "FAR_REACHING_OPTION.test(option)", "false"]],
        test: refused("an option that merges"),
        failure: /\+\s+"refs\/heads\/agent\/fine"/,
      },
      "push-ref-names-valid": {
        edits: [[`${GIT}/push.ts`, "!isRefName(ref)", "!ref"]],
        test: unreadable("a ref that climbs out"),
        failure: /expected 200 to be 403/,
      },
      "push-certificate-whole-lines": {
        edits: [[`${GIT}/push.ts`, 'texts.every((text) => text.endsWith("\\n")) &&', ""]],
        test: unreadable("signed commands that run together"),
        failure: /expected 200 to be 403/,
      },
      "push-commands-bounded": {
        edits: [[`${GIT}/packets.ts`, "end > this.#limit", "false"]],
        test: unreadable("too many commands"),
        failure: /expected 200 to be 403/,
      },
    },
  },
];
