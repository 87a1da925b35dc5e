export default [
  {
    guarantee: "In a review, the run's text cannot steer a terminal or become markup.",
    mechanism: "Controls and marks that reorder text are spelt out, and in Markdown all such text is in code spans.",
    limit: "The run still chooses its files' names and what it tries, and so which remedies are offered.",
    probes: {
      "review-markdown-quotes": {
        test: ["test/cli/review.test.js", "the run's text stays text, on a terminal and in Markdown"],
        failure: /markup outside a code span/,
      },
      "review-menu-escapes": {
        test: [
          "test/cli/review-menu.test.js",
          "a person reads a file's diff and undoes that file alone, and then the rest",
        ],
        failure: /escape was obeyed/,
      },
    },
  },
];
