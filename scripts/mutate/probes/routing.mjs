const source = (name) => `src/agents/codex/${name}.ts`;
const test = (title) => ["test/real-agents/defaults.test.js", title];
const TRUSTED = /Expected a failure, got/;

export default [
  {
    guarantee: "A ChatGPT login's prompts go where its workspace keeps its data, and its token only to chatgpt.com.",
    mechanism: "The supervisor asks for the routing before each run, and follows it or refuses the run.",
    limit: "With a `codex.baseUrl` of the user's own, routing is left to that server.",
    probes: {
      "routing-origin-trusted": {
        edits: [[source("routing"), "!TRUSTED_ORIGIN.test(origin)", "false"]],
        test: test("routing to https://chatgpt.com.example in us is refused before anything is sent there"),
        failure: TRUSTED,
      },
      "routing-region-known": {
        edits: [[source("routing"), "!REGIONS.includes(region)", "false"]],
        test: test("routing to https://us.chatgpt.com in moon is refused before anything is sent there"),
        failure: TRUSTED,
      },
      "routing-followed": {
        edits: [[source("routing"), "...access, baseUrl,", "...access,"]],
        test: test("a login follows its workspace's routing, also after a refresh in mid-run"),
        failure: /to deeply equal/,
      },
      "refresh-only-for-rejected-token": {
        edits: [[source("run"), "!isTokenRejected(first.error)", 'first.error.reason !== "auth"']],
        test: test("a turn that meets a plan without Codex fails as auth, and spends no refresh token"),
        failure: /to deeply equal/,
      },
    },
  },
];
