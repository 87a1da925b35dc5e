export default [
  {
    guarantee: "The user's git and registry settings are carried without credentials.",
    mechanism: "An allowlist of keys; logins are taken out of URLs, and a command that may hold a token is left out.",
    limit: "A short password in an alias, with nothing to mark it, is not recognised. Hooks are readable as they are.",
    probes: {
      "inherit-git-allowlist": {
        test: [
          "test/features/inherit/git.test.js",
          "no credential is carried, and the user hears of what git will miss",
        ],
        failure: /not to contain 'MADE-UP-SECRET'/,
      },
      "inherit-git-commands": {
        test: [
          "test/features/inherit/git.test.js",
          "no credential is carried, and the user hears of what git will miss",
        ],
        failure: /not to contain 'MADE-UP-SECRET'/,
      },
      "inherit-registry-addresses": {
        test: [
          "test/features/inherit/registries.test.js",
          "an address that ends in aB3dE5fG7hI9jK1lM3nO5pQ7 leads nowhere, and not to the public registry",
        ],
        failure: /aB3d/,
      },
    },
  },
  {
    guarantee: "Carrying settings opens no closed file, and nothing that a run wrote decides what is opened.",
    mechanism: "Each source is judged by its real path, and a copy goes into the kept HOME without following a link.",
    limit: undefined,
    probes: {
      "inherit-git-trusted": {
        test: [
          "test/features/inherit/git.test.js",
          "a config that a run could have written gives the identity and opens nothing",
        ],
        failure: /buy milk/,
      },
      "inherit-git-closed": {
        test: [
          "test/features/inherit/git.test.js",
          "a closed file is not copied in by an include or as an ignore file",
        ],
        failure: /not to contain 'MADE-UP-SECRET'/,
      },
      "inherit-home-pinned": {
        test: [
          "test/features/inherit/registries.test.js",
          "a link that a run leaves in its HOME leads no copy elsewhere, and brings nothing in",
        ],
        failure: /pip\.conf/,
      },
    },
  },
  {
    guarantee: "A commit that would have been signed outside is reported as unsigned.",
    mechanism: "After the run, a caged git says whether signing applies, and lists the new commits and tags.",
    limit: undefined,
    probes: {
      "inherit-unsigned-told": {
        test: [
          "test/features/inherit/signing.test.js",
          "with signing set by --local, a commit succeeds and is said to be unsigned",
        ],
        failure: /expected '' to contain 'commit/,
      },
    },
  },
];
