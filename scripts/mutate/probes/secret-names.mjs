export default [
  {
    guarantee: "Files with a secret's name are closed at any depth of the workspace and of the allowlist.",
    mechanism:
      "Each run walks those trees for the names in `profiles/names.json`, and Landlock's rules are carved around them.",
    limit: "Dependency and cache trees are skipped, and a secret under an ordinary name is known only by its content.",
    probes: {
      "workspace-searched": {
        test: [
          "test/core/policy/survey/secrets-names.test.js",
          "secret names are closed at any depth of the workspace, and their look-alikes are not",
        ],
        failure: /secrets\/db can be read/,
      },
      "allowlist-searched": {
        test: [
          "test/core/policy/survey/secrets-names.test.js",
          "secret names are closed at any depth of an allowlisted directory, and their look-alikes are not",
        ],
        failure: /secrets\/db can be read/,
      },
      "npmrc-token-found": {
        test: [
          "test/core/policy/survey/secrets-names.test.js",
          "secret names are closed at any depth of the workspace, and their look-alikes are not",
        ],
        failure: /: \.npmrc can be read/,
      },
      "look-alikes-open": {
        test: [
          "test/core/policy/survey/secrets-names.test.js",
          "secret names are closed at any depth of the workspace, and their look-alikes are not",
        ],
        failure: /\.env\.example cannot be read/,
      },
      "reading-carved": {
        test: ["test/core/enforce/carve.test.js", "no secret lies beneath or above a rule that reads"],
        failure: /a secret is readable/,
      },
    },
  },
  {
    guarantee: "A directory that could not be searched is not granted.",
    mechanism: "The walk reports what it cannot read or what lies too deep, and that becomes a hole.",
    limit: "A link inside such a directory is not seen, so its target is not closed for its sake.",
    probes: {
      "unsurveyed-closed": {
        test: [
          "test/core/policy/survey/secrets-names.test.js",
          "a directory that cannot be searched, or lies too deep, is closed with a warning",
        ],
        failure: /blind\/plain can be read/,
      },
    },
  },
  {
    guarantee: "A command in /usr/bin does not open the rest of /usr to the `text` profile.",
    mechanism: "/usr counts as no program's installation.",
    probes: {
      "system-is-no-installation": {
        test: [
          "test/core/policy/toolchains.test.js",
          "in text, a program of the system's does not make /usr its installation",
        ],
        failure: /\/usr\/share/,
      },
    },
  },
  {
    guarantee: "A toolchain or a `read` entry does not open a secret, and no start-up rule opens a secret dotfile.",
    mechanism: "Those roots and the home root's top are searched too, and a secret outranks a protected path.",
    limit: "System directories such as `/usr` and `/opt` are not searched, nor a toolchain's libraries and sources.",
    probes: {
      "read-roots-searched": {
        test: [
          "test/core/policy/survey/secrets-names.test.js",
          "a read root or a toolchain does not open a secret beneath it, nor one that it names",
        ],
        failure: /notes\/deep\/\.aws\/config can be read/,
      },
      "toolchains-searched": {
        test: [
          "test/core/policy/survey/secrets-names.test.js",
          "a read root or a toolchain does not open a secret beneath it, nor one that it names",
        ],
        failure: /kit\/bin\/\.env can be read/,
      },
      "secret-outranks-protected": {
        test: [
          "test/core/policy/survey/secrets-names.test.js",
          "in tools, a dotfile that is a secret stays one though the shell sources it",
        ],
        failure: /~\/\.secrets can be read/,
      },
      "secret-dotfiles-found": {
        test: [
          "test/core/policy/survey/secrets-names.test.js",
          "in project, a dotfile that is a secret stays one though the shell sources it",
        ],
        failure: /src\/vars can be read/,
      },
    },
  },
  {
    guarantee: "A secret is closed under its other names: a symlink's target, and every hard link.",
    mechanism:
      "Links on the way become holes. If a secret has several names, the granted trees are searched for its inode.",
    limit: "Copies are not found. In large directories, such as a browser's profile, only the top levels are searched.",
    probes: {
      "link-target-closed": {
        test: ["test/core/policy/survey/secrets-names.test.js", "a secret that is a symlink closes its target"],
        failure: /src\/login can be read/,
      },
      "links-inside-secrets-followed": {
        test: ["test/core/policy/survey/secrets-names.test.js", "a secret that is a symlink closes its target"],
        failure: /src\/deploy can be read/,
      },
      "hard-links-closed": {
        test: ["test/core/policy/survey/secrets-names.test.js", "another hard link to a secret is closed"],
        failure: /src\/copy can be read/,
      },
    },
  },
  {
    guarantee: "A token in a git config is closed, and a closed file that git tracks is a warning.",
    mechanism: "The survey reads the index and the config files as data.",
    limit: "git can still show a tracked secret. One that is only in the history gives no warning.",
    probes: {
      "tracked-secret-warned": {
        test: [
          "test/core/policy/git.test.js",
          "a secret in a version 2 index is a warning with the remedy, and an ignored one is not",
        ],
        failure: /no SECRET_TRACKED warning/,
      },
      "split-index-read": {
        test: [
          "test/core/policy/git.test.js",
          "in a split index, a committed key that was changed is a warning and a committed .env is open",
        ],
        failure: /tracked files were missed/,
      },
      "git-token-found": {
        test: ["test/core/policy/git.test.js", "a token in a header closes the real config in every profile"],
        failure: /the token can be read/,
      },
      "git-token-blanked-whole": {
        test: ["test/core/policy/git.test.js", "a config whose token cannot be blanked has no stand-in"],
        failure: /it would be served/,
      },
    },
  },
];
