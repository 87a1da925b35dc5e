export default [
  {
    guarantee:
      "The record of a run's writes lists each path that the run made, wrote, moved, linked, removed or changed the metadata of.",
    mechanism:
      "The preloaded library leaves those calls to the broker, which adds each to the record before it goes ahead.",
    limit: "A program that forges the library's mark, or whose memory the broker may not read, is not recorded.",
    probes: {
      "recorded-calls-unmarked": {
        test: ["test/native/write-record.test.js", "every way to make or change a file is recorded, in src"],
        failure: /"append": "write"/,
      },
      "own-files-recorded": {
        test: ["test/native/write-record.test.js", "a record that may skip stores has every file outside them"],
        failure: /"made": "write"/,
      },
      "creation-recorded": {
        test: ["test/native/write-record.test.js", "every way to make or change a file is recorded, in src"],
        failure: /"made": "write"/,
      },
      "write-recorded": {
        test: ["test/native/write-record.test.js", "every way to make or change a file is recorded, in src"],
        failure: /"append": "write"/,
      },
      "metadata-recorded": {
        test: ["test/native/write-record.test.js", "every way to make or change a file is recorded, in src"],
        failure: /"mode": "metadata"/,
      },
      "bind-recorded": {
        test: ["test/native/write-record.test.js", "every way to make or change a file is recorded, in src"],
        failure: /"socket": "write"/,
      },
      "quick-creation-canonical": {
        test: [
          "test/native/write-record.test.js",
          "files that are made by absolute paths are recorded under their canonical ones",
        ],
        failure: /linked/,
      },
      "removal-recorded": {
        test: [
          "test/native/write-record.test.js",
          "removals, moves and links are recorded, with all beneath a directory, in src",
        ],
        failure: /"gone": "remove"/,
      },
      "rename-recorded": {
        test: [
          "test/native/write-record.test.js",
          "removals, moves and links are recorded, with all beneath a directory, in src",
        ],
        failure: /"onto": "place"/,
      },
      "link-recorded": {
        test: [
          "test/native/write-record.test.js",
          "removals, moves and links are recorded, with all beneath a directory, in src",
        ],
        failure: /"twin": "place"/,
      },
      "moved-directory-spelt-out": {
        test: [
          "test/native/write-record.test.js",
          "removals, moves and links are recorded, with all beneath a directory, in src",
        ],
        failure: /"moved\/a": "place"/,
      },
      "vetted-change-recorded": {
        test: ["test/native/write-record.test.js", "a vetted change is recorded with the stamp from before it"],
        failure: /expected undefined/,
      },
    },
  },
  {
    guarantee: "The record claims no file for a call that plainly fails or changes nothing.",
    mechanism:
      "The broker checks types, permissions and the present mode first, and withdraws what the supervisor declines.",
    limit: "A file that is opened for writing counts as written.",
    probes: {
      "failed-write-unrecorded": {
        test: ["test/native/write-record.test.js", "a call that fails or changes nothing claims no file, in src"],
        failure: /"locked": "write"/,
      },
      "failed-removal-unrecorded": {
        test: ["test/native/write-record.test.js", "a call that fails or changes nothing claims no file, in src"],
        failure: /"file": "remove"/,
      },
      "failed-rename-unrecorded": {
        test: ["test/native/write-record.test.js", "a call that fails or changes nothing claims no file, in src"],
        failure: /"other": "place"/,
      },
      "same-mode-unrecorded": {
        test: ["test/native/write-record.test.js", "a call that fails or changes nothing claims no file, in src"],
        failure: /"file": "metadata"/,
      },
      "refused-change-withdrawn": {
        test: [
          "test/native/write-record.test.js",
          "a change to a protected file that the supervisor does not make is not recorded",
        ],
        failure: /"remove"/,
      },
    },
  },
  {
    guarantee: "The record is bounded, outlives the supervisor, and says whether it is whole.",
    mechanism: "The keeper or the broker ends it with a mark, unless an entry was lost.",
    limit: "It is not flushed, so after a power cut it may not be whole.",
    probes: {
      "record-bounded": {
        test: [
          "test/native/write-record.test.js",
          "a record that outgrows its bound says that it is not whole, and the run goes on",
        ],
        failure: /expected true to be false/,
      },
      "record-ended": {
        test: ["test/native/write-record.test.js", "the record is whole although the supervisor died"],
        failure: /expected false to be true/,
      },
    },
  },
  {
    guarantee: "A change through a hard link does not reach the file's names outside the run's places.",
    mechanism: "Before a write or a change of metadata, the broker puts a copy at the name, or refuses.",
    limit:
      "A program that forges the library's mark can write a writable file through its link, and one that races the broker may win. Package trees are therefore copied before the start.",
    probes: {
      "written-link-parted": {
        test: [
          "test/native/hard-links.test.js",
          "a change to a file that is linked to a store changes only the project's, where the kernel does the work",
        ],
        failure: /new/,
      },
      "changed-link-parted": {
        test: [
          "test/native/hard-links.test.js",
          "a run in a local clone cannot damage the repository that it was cloned from",
        ],
        failure: /\.git\/objects/,
      },
      "linked-write-unmarked": {
        test: [
          "test/native/hard-links.test.js",
          "a change to a file that is linked to a store changes only the project's, where the kernel does the work",
        ],
        failure: /new/,
      },
      "shortcut-sees-links": {
        test: [
          "test/native/hard-links.test.js",
          "a change to a file that is linked to a store changes only the project's, without the preloaded library",
        ],
        failure: /new/,
      },
      "unlinked-name-no-way-out": {
        test: [
          "test/native/hard-links.test.js",
          "a read-only file cannot be made writable through a descriptor whose name has gone",
        ],
        failure: /fchmod.* gave ok/,
      },
      "linked-file-gets-no-rule": {
        test: ["test/native/hard-links.test.js", "a linked file beside a secret cannot be written by its name outside"],
        failure: /outside.* gave ok/,
      },
      "links-inside-stay": {
        test: ["test/native/hard-links.test.js", "hard links that all lie in the run's places stay one file"],
        failure: /HARD_LINK_PARTED/,
      },
    },
  },
];
