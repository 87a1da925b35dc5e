const LOGINS = "test/agents/logins.test.js";
const PROVIDERS = "test/agents/providers.test.js";
const SPENDING = "test/agents/spending.test.js";

export default [
  {
    guarantee: "The user's login to Claude Code or Codex stays outside, and goes only to its own server.",
    mechanism: "The proxy reads the token for each request. A login in a kept HOME is moved out before the start.",
    limit: "While the run lasts, its commands can ask the model with that login.",
    probes: {
      "login-read-anew": {
        test: [
          LOGINS,
          "Claude Code's token is read anew for each request, until it expires, and never enters the cage",
        ],
        failure: /to deeply equal/,
      },
      "claude-login-for-the-model-alone": {
        test: [LOGINS, "Claude Code's login serves the model, and no other part of its maker's server"],
        failure: /api\/account/,
      },
      "codex-login-not-for-strangers": {
        test: [LOGINS, "Codex's login does not follow OPENAI_BASE_URL to a stranger"],
        failure: /to include/,
      },
      "inside-login-moved-out": {
        test: [
          "test/agents/presets.test.js",
          "a login made inside is moved where no run can read it, and the real one stays closed",
        ],
        failure: /claudeAiOauth/,
      },
    },
  },
  {
    guarantee: "An agent goes to the provider that the user chose, with its key outside, or does not start.",
    mechanism: "The choice is read from variables, arguments and the user's own settings.",
    probes: {
      "provider-never-replaced": {
        test: [PROVIDERS, "claude is refused for Bedrock, and not sent elsewhere"],
        failure: /Expected a failure/,
      },
      "login-only-for-its-maker": {
        test: [PROVIDERS, "a provider's run gets no part of the login to Anthropic"],
        failure: /CLAUDE_CODE_OAUTH_TOKEN/,
      },
      "codex-provider-carried": {
        test: [PROVIDERS, "codex is refused for AWS, and not sent elsewhere"],
        failure: /Expected a failure/,
      },
      "codex-provider-without-credentials": {
        test: [PROVIDERS, "codex is refused for http_headers, and not sent elsewhere"],
        failure: /Expected a failure/,
      },
    },
  },
  {
    guarantee: "A run makes no more requests with a key than `limits.requests` allows.",
    mechanism: "The proxy counts each before it adds the key, and the first one too many ends the run.",
    limit: "It counts requests, not what each costs.",
    probes: {
      "request-limit-holds": {
        test: [SPENDING, "of many requests at once, exactly those within the limit get the key, and the run is ended"],
        failure: /length of 5/,
      },
      "limit-outlasts-exit": {
        test: [SPENDING, "a run may use up its requests, and one more is its outcome even if it then exits"],
        failure: /to match object/,
      },
    },
  },
];
