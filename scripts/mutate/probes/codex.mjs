export default [
  {
    guarantee: "Flags and keys that would widen or move a Codex run are refused.",
    mechanism:
      "`codex.extraArgs` is held to an allowlist, at creation and again before each run (`FORBIDDEN_SANDBOX_FLAG`).",
    limit: "A harmless flag of a later Codex is refused until it is listed.",
    probes: {
      "flags-listed": {
        test: ["test/agents/codex/forbidden.test.js", 'the extra arguments "--sandbox=danger-full-access" are refused'],
        failure: /expected \[\] to match/,
      },
      "flags-checked-at-creation": {
        test: [
          "test/agents/codex/forbidden.test.js",
          "a forbidden flag or variable is refused when the cage is created",
        ],
        failure: /Expected a failure, got/,
      },
      "flags-checked-each-run": {
        test: ["test/agents/codex/forbidden.test.js", "a forbidden flag is refused again just before a run"],
        failure: /-\s+"code": "FORBIDDEN_SANDBOX_FLAG"/,
      },
    },
  },
  {
    guarantee: "Codex's own sandbox is off only inside a `tools` or `project` cage.",
    mechanism: "Its mode follows from the profile, and the arguments go nowhere but into that cage.",
    limit: "There the cage is the only layer.",
    probes: {
      "codex-sandbox-by-profile": {
        test: [
          "test/agents/codex/forbidden.test.js",
          "in text Codex's own sandbox is read-only, and the cage holds around it",
        ],
        failure: /Codex exited/,
      },
      "preset-sandbox-by-profile": {
        test: ["test/agents/presets.test.js", "in text, whether the agent's own sandbox is switched off is false"],
        failure: /expected true to be false/,
      },
    },
  },
  {
    guarantee: "Codex gets a read-only copy of its login for each run, without any real token.",
    mechanism: "The copy holds a placeholder. The supervisor refreshes the real login, and only with `authWritable`.",
    limit: "The copy shows the account's id and plan.",
    probes: {
      "login-without-tokens": {
        test: [
          "test/agents/codex/login.test.js",
          "the cage holds a read-only copy without any token (authWritable: false)",
        ],
        failure: /not to contain 'refresh-/,
      },
      "refresh-needs-consent": {
        test: ["test/agents/codex/login.test.js", "without authWritable the refresh token is never spent"],
        failure: /"grant_type": "refresh_token"/,
      },
      "login-read-only": {
        test: [
          "test/agents/codex/login.test.js",
          "the cage holds a read-only copy without any token (authWritable: false)",
        ],
        failure: /\}x\n/,
      },
    },
  },
  {
    guarantee: "In `text` tools are off and any tool event fails the run. In `tools` they are counted.",
    mechanism:
      "The config and the model catalog offer no tool, and an unknown kind of item counts as one (`TOOL_USE_FORBIDDEN`).",
    limit: "The event comes after the tool has started, so until then only the cage holds it.",
    probes: {
      "tool-event-fails-text": {
        test: ["test/agents/codex/answer.test.js", "command_execution ends a text run at once"],
        failure: /Expected a failure, got .*"toolCalls":1/,
      },
      "no-tool-offered": {
        test: ["test/real-agents/codex.test.js", "answers, and offers no tool to the model gpt-5.5"],
        failure: /apply_patch/,
      },
      "tool-events-counted": {
        test: ["test/agents/codex/answer.test.js", "tool events are counted in tools, each call once"],
        failure: /expected 1 to be 2/,
      },
    },
  },
  {
    guarantee: "The answer is the stream's last message, and equals the last-message file byte for byte.",
    mechanism:
      "That file is read after every process has ended, if it is regular, bounded and no link (`OUTPUT_MISSING`, `OUTPUT_MISMATCH`).",
    limit: "It shows that Codex said so, not that it is true.",
    probes: {
      "last-message-equal": {
        test: [
          "test/agents/codex/answer.test.js",
          "the last-message file fails the run when it holds more than the message",
        ],
        failure: /Expected a failure, got/,
      },
      "last-message-required": {
        test: ["test/agents/codex/answer.test.js", "the last-message file fails the run when it is missing"],
        failure: /Expected a failure, got/,
      },
      "last-message-no-link": {
        test: [
          "test/agents/codex/answer.test.js",
          "the last-message file fails the run when it is a symlink to the right text",
        ],
        failure: /Expected a failure, got/,
      },
      "last-message-regular": {
        test: ["test/agents/codex/answer.test.js", "the last-message file fails the run when it is a FIFO"],
        failure: /OUTPUT_MISMATCH/,
      },
      "last-message-bounded": {
        test: ["test/agents/codex/answer.test.js", "the last-message file fails the run when it is huge"],
        failure: /OUTPUT_MISMATCH/,
      },
    },
  },
  {
    guarantee: "A failed turn, a missing ending, a broken line or a limit is a failure, whatever the exit status.",
    mechanism: "The verdict needs a whole stream that ends in one completed turn (`AGENT_FAILED`).",
    limit: "The `reason` is read from Codex's words, and is `other` where they are new.",
    probes: {
      "failed-turn-fails": {
        test: ["test/agents/codex/answer.test.js", "a run fails, whatever its exit status, with a failed turn"],
        failure: /Expected a failure, got/,
      },
      "terminal-event-required": {
        test: ["test/agents/codex/answer.test.js", "a run fails, whatever its exit status, without a terminal event"],
        failure: /Expected a failure, got/,
      },
      "broken-line-fails": {
        test: ["test/agents/codex/answer.test.js", "a run fails, whatever its exit status, with a broken line"],
        failure: /Expected a failure, got/,
      },
      "limit-fails": {
        test: [
          "test/agents/codex/answer.test.js",
          "a run fails, whatever its exit status, at a limit, with the reason timeout",
        ],
        failure: /Expected a failure, got/,
      },
    },
  },
  {
    guarantee: "Attachments that cannot be delivered are refused, never dropped.",
    mechanism: "Each is checked before the run starts (`FILES_UNSUPPORTED`).",
    limit: "Only the `tools` profile takes attachments.",
    probes: {
      "attachments-not-dropped": {
        test: ["test/agents/codex/request.test.js", "attachments are refused in text, which has no place for them"],
        failure: /Expected a failure, got/,
      },
    },
  },
  {
    guarantee:
      "Known shapes of secret and the run's own credentials are redacted from the answer and the events, and counted.",
    mechanism: "Every string of every event passes through one redactor.",
    limit: "A secret in another shape or encoding passes, and so do the files that the run wrote.",
    probes: {
      "answer-redacted": {
        test: ["test/agents/codex/answer.test.js", "is redacted, as the events are, and the redactions are counted"],
        failure: /It is made-up-key/,
      },
      "own-credentials-redacted": {
        test: ["test/agents/codex/login.test.js", "the login's tokens are redacted"],
        failure: /expected 'refresh-.* to be '\[redacted\]'/,
      },
      "secret-shapes-redacted": {
        test: [
          "test/core/secrets/redact.test.js",
          "a project key that ends in a dash is redacted and counted, in prose and inside a URL",
        ],
        failure: /expected 'Use sk-proj-/,
      },
    },
  },
];
