export default [
  {
    guarantee: "A ChatGPT login's prompts go where its workspace keeps its data, and its token only to chatgpt.com.",
    mechanism: "The supervisor asks for the routing before each run, and follows it or refuses the run.",
    limit: "With a `codex.baseUrl` of the user's own, routing is left to that server.",
    probes: {
      "routing-origin-trusted": {
        test: [
          "test/real-agents/defaults.test.js",
          "routing to https://chatgpt.com.example in us is refused before anything is sent there",
        ],
        failure: /Expected a failure, got/,
      },
      "routing-region-known": {
        test: [
          "test/real-agents/defaults.test.js",
          "routing to https://us.chatgpt.com in moon is refused before anything is sent there",
        ],
        failure: /Expected a failure, got/,
      },
      "routing-followed": {
        test: [
          "test/real-agents/defaults.test.js",
          "a login follows its workspace's routing, also after a refresh in mid-run",
        ],
        failure: /to deeply equal/,
      },
      "refresh-only-for-rejected-token": {
        test: [
          "test/real-agents/defaults.test.js",
          "a turn that meets a plan without Codex fails as auth, and spends no refresh token",
        ],
        failure: /to deeply equal/,
      },
    },
  },
];
