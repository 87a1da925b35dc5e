export default [
  {
    guarantee: "A filter, a hook or a registry of the user's that cannot come along is not passed over.",
    mechanism:
      "Filters are required, a command that fails takes a guard's place, and a package manager is led nowhere.",
    limit: "Any other setting that may hold a token is left out with a warning.",
    probes: {
      "inherit-git-filters-required": {
        test: ["test/features/inherit/git.test.js", "a guard that cannot run refuses the commit, and says why"],
        failure: /to be 'refused'/,
      },
      "inherit-git-guards-closed": {
        test: ["test/features/inherit/git.test.js", "a guard that holds a credential refuses the commit, and says why"],
        failure: /to be 'refused'/,
      },
      "inherit-fails-closed": {
        test: [
          "test/features/inherit/registries.test.js",
          "a file that cannot come along is named, and its tool is led nowhere",
        ],
        failure: /to deeply equal/,
      },
    },
  },
  {
    guarantee: "Filling a kept HOME takes nothing from a run.",
    mechanism: "Only what is as runcage left it is removed, and only when no live run asks for it.",
    limit: undefined,
    probes: {
      "home-own-data-stays": {
        test: [
          "test/core/run/home.test.js",
          "the run's own data at that place stays, and what hides a file of the user's is kept aside",
        ],
        failure: /again/,
      },
      "home-links-of-others-stay": {
        test: ["test/core/run/home.test.js", "a link stays for a run that is still going"],
        failure: /to be 'blue'/,
      },
    },
  },
  {
    guarantee: "The user's git and registry settings are carried without credentials.",
    mechanism: "Each setting is judged by its key and its value, and logins are taken out of URLs.",
    limit: "A short password under a key that does not mark it is not recognised. Hooks are readable as they are.",
    probes: {
      "inherit-git-logins": {
        test: [
          "test/features/inherit/git.test.js",
          "no credential is carried, and the user hears of what git will miss",
        ],
        failure: /not to contain 'MADE-UP-SECRET'/,
      },
      "inherit-git-judged": {
        test: [
          "test/features/inherit/git.test.js",
          "no credential is carried, and the user hears of what git will miss",
        ],
        failure: /not to contain 'MADE-UP-SECRET'/,
      },
      "inherit-settings-judged": {
        test: [
          "test/features/inherit/registries.test.js",
          "variables pass in either case, but for credentials and places that the run cannot write",
        ],
        failure: /npm_config__auth/,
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
          "a config that a run could have written applies, and opens nothing",
        ],
        failure: /buy milk/,
      },
      "inherit-files-only": {
        test: [
          "test/features/inherit/git.test.js",
          "any key comes along, with the file that it names but no directory",
        ],
        failure: /buy milk/,
      },
      "inherit-left-links": {
        test: [
          "test/features/inherit/registries.test.js",
          "a file in the workspace applies and opens nothing, and a link there brings no other file in",
        ],
        failure: /bread/,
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
        failure: /buy milk/,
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
