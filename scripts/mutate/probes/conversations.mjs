export default [
  {
    guarantee: "What a turn of a conversation leaves cannot widen the next.",
    mechanism:
      "Each turn has a fresh HOME. Only the session's file is carried over, by a bounded read that follows no link.",
    limit: "The session and the workspace's instruction files still steer the model.",
    probes: {
      "turn-has-fresh-home": {
        test: [
          "test/agents/conversation/turns.test.js",
          "in project the session and the workspace last, and HOME does not",
        ],
        failure: /EEXIST/,
      },
      "session-behind-no-link": {
        test: [
          "test/agents/conversation/turns.test.js",
          "a turn fails, and the last session stays, if its own is behind a link",
        ],
        failure: /Expected a failure/,
      },
      "attachment-through-no-link": {
        test: [
          "test/agents/conversation/turns.test.js",
          "attachments replace a link, pass through none, and stay out of a checkout's patch",
        ],
        failure: /Expected a failure/,
      },
    },
  },
  {
    guarantee: "Two turns of one conversation never overlap.",
    mechanism: "A turn holds a lock that the kernel frees at a crash, and first waits for the run before it to go.",
    limit: "A dying run in another pid namespace cannot be seen.",
    probes: {
      "turns-take-the-lock": {
        test: [
          "test/agents/conversation/lifetime.test.js",
          "turns from several handles and processes never overlap, and each remembers all before it",
        ],
        failure: /to deeply equal|ENOENT/,
      },
      "turn-outlasts-dying-run": {
        test: [
          "test/agents/conversation/lifetime.test.js",
          "a turn waits while the run of the one before is still alive",
        ],
        failure: /to deeply equal/,
      },
    },
  },
  {
    guarantee: "A reply's value fits the whole of its schema.",
    mechanism: "runcage checks the answer itself, and refuses a schema with a keyword that it cannot enforce.",
    limit: "A value that fits may still be untrue.",
    probes: {
      "unknown-keyword-refused": {
        test: ["test/agents/conversation/schema.test.js", '{"$defs":{"unused":{"if":{}}}} is refused'],
        failure: /to throw an error/,
      },
    },
  },
];
