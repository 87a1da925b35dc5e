export default [
  {
    guarantee: "`undo` takes back what the run did. What others changed stays, or is a conflict.",
    mechanism:
      "The broker records each path that the run writes, with what it held, and that is compared with the snapshots.",
    limit: "What others write into a file after the run has opened it counts as the run's. It is listed, and saved.",
    probes: {
      "undo-keeps-others": {
        test: [
          "test/features/undo/authors.test.js",
          "with the library, what others change during a run is shown, kept and named, until all is asked for",
        ],
        failure: /byOthers/,
      },
      "undo-sees-replaced-file": {
        test: [
          "test/features/undo/authors.test.js",
          "a file that the user saved anew after the run wrote it is a conflict",
        ],
        failure: /README/,
      },
      "undo-all-is-asked-for": {
        test: [
          "test/features/undo/authors.test.js",
          "with the library, what others change during a run is shown, kept and named, until all is asked for",
        ],
        failure: /DRAFT/,
      },
      "undo-sees-earlier-writer": {
        test: ["test/features/undo/authors.test.js", "a file that the user changed first is a conflict"],
        failure: /README/,
      },
      "undo-sees-later-writer": {
        test: [
          "test/features/undo/authors.test.js",
          "a file that the user changed after the run replaced it is a conflict",
        ],
        failure: /README/,
      },
      "undo-sees-moved-work": {
        test: ["test/features/undo/authors.test.js", "a file that the user made and the run renamed is a conflict"],
        failure: /renamed/,
      },
      "undo-follows-hard-links": {
        test: ["test/features/undo/authors.test.js", "a write through one hard link is the run's under every name"],
        failure: /twin/,
      },
      "undo-needs-whole-record": {
        test: [
          "test/features/undo/authors.test.js",
          "without a whole record, every change counts as the run's, and the result says so",
        ],
        failure: /attributed/,
      },
    },
  },
  {
    guarantee: "`undo` loses nobody's commit, staged file or worktree, and leaves git in working order.",
    mechanism: "Refs change through git with their expected values, an index by its entries, and no object is removed.",
    limit: "A repository that git cannot read goes back file by file.",
    probes: {
      "undo-spares-objects": {
        test: ["test/features/undo/git.test.js", "no object is removed, so the run's commit can be found again"],
        failure: /start/,
      },
      "undo-restores-pruned-objects": {
        test: [
          "test/features/undo/git.test.js",
          "a branch and an index come back with the objects that a later git gc has pruned",
        ],
        failure: /stopped at the refs/,
      },
      "undo-minds-moved-refs": {
        test: [
          "test/features/undo/git.test.js",
          "a commit of the user's on the run's branch, after the run has ended, is a conflict",
        ],
        failure: /refs\/heads\/main/,
      },
      "undo-spares-other-worktrees": {
        test: [
          "test/features/undo/git.test.js",
          "even with all, a worktree outside keeps its branch and its index, until they are named",
        ],
        failure: /to be 'mine/,
      },
      "undo-spares-checked-out": {
        test: ["test/features/undo/git.test.js", "the run's branch stays if another worktree is on it now"],
        failure: /checked-out/,
      },
      "undo-merges-index": {
        test: [
          "test/features/undo/git.test.js",
          "what the user stages, deletes and packs since stays, and is no conflict",
        ],
        failure: /A {2}mine/,
      },
      "undo-brings-back-no-lock": {
        test: ["test/features/undo/git.test.js", "a lock that was there at the start does not come back"],
        failure: /index\.lock/,
      },
      "undo-asks-git-first": {
        test: ["test/features/undo/git.test.js", "a ref that git passes over does not keep the others from going back"],
        failure: /stopped at the refs/,
      },
      "undo-minds-locks": {
        test: ["test/features/undo/git.test.js", "while the user's git holds a lock, nothing is undone"],
        failure: /instead of rejecting/,
      },
    },
  },
  {
    guarantee: "What `undo` brings back is whole, and what it cannot bring back is said before the run.",
    mechanism:
      "Ignored directories are saved, a database's files are one change, mapped files are read again, and copies are flushed.",
    limit:
      "A database that is written while the snapshot is taken is saved file by file. Other users' mappings are not seen.",
    probes: {
      "snapshot-saves-ignored": {
        test: ["test/features/undo/ignored.test.js", "an ignored directory comes back after git clean"],
        failure: /data/,
      },
      "undo-warns-before-run": {
        test: [
          "test/features/undo/cli.test.js",
          "a run says before it starts that an ignored directory is too large, and promises no undo of it",
        ],
        failure: /UNDO_INCOMPLETE/,
      },
      "undo-keeps-databases-whole": {
        test: [
          "test/features/undo/intact.test.js",
          "a program that has since left a log beside the run's database is a conflict, and force takes back all the files",
        ],
        failure: /expected true to be false/,
      },
      "undo-minds-open-databases": {
        test: ["test/features/undo/intact.test.js", "a database that a program has open is a conflict"],
        failure: /expected \[\] to include/,
      },
      "snapshot-rereads-mapped": {
        test: ["test/features/undo/intact.test.js", "a file that a program writes through a mapping is saved as it is"],
        failure: /expected 'one/,
      },
      "snapshot-rereads-tmpfs": {
        test: [
          "test/root/snapshots.test.js",
          "on tmpfs, where a write through a mapping changes no time, it is saved all the same",
        ],
        failure: /expected 'one/,
      },
      "snapshot-is-flushed": {
        test: [
          "test/features/undo/intact.test.js",
          "the copies are flushed before the record that names them, and that before the command starts",
        ],
        failure: /objects/,
      },
      "store-checks-known-copies": {
        test: ["test/features/undo/intact.test.js", "copies that a power cut has spoilt are not built on"],
        failure: /missing or damaged/,
      },
      "snapshot-tells-of-wait": {
        test: ["test/features/undo/intact.test.js", "a run and an undo that wait for the store's lock say so"],
        failure: /called 2 times/,
      },
      "undo-frees-room-first": {
        test: [
          "test/root/snapshots.test.js",
          "a run that filled the workspace's disk and made a file in another's place is undone",
        ],
        failure: /DISK_FULL/,
      },
      "undo-replaces-on-full-disk": {
        test: ["test/root/snapshots.test.js", "a run that filled the workspace's disk and made a file grow is undone"],
        failure: /DISK_FULL/,
      },
      "store-gives-up-reserve": {
        test: [
          "test/root/snapshots.test.js",
          "where the snapshots lie on the disk that the run filled, its file goes without a copy, and is named",
        ],
        failure: /DISK_FULL/,
      },
    },
  },
];
