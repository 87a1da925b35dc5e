export default [
  {
    guarantee: "What you have downloaded can be used and not changed, and nothing beside it opens.",
    mechanism:
      "Only the downloads are granted, to read. Hard links into pnpm's, Bun's, uv's and conda's stores become copies before the start.",
    limit: "What is installed outside during a run has only the broker's guard until the next start.",
    probes: {
      "caches-read-only": {
        test: [
          "test/features/ecosystems/caches.test.js",
          "each kind of download can be read from where its tool looks, and cannot be changed",
        ],
        failure: /ENOENT|bad/,
      },
      "cache-copies-skip-holes": {
        test: [
          "test/features/ecosystems/caches.test.js",
          "credentials and profiles beside the downloads stay closed, and so does a cache under secrets",
        ],
        failure: /MADE-UP/,
      },
      "cache-with-login-closed": {
        test: [
          "test/features/ecosystems/tools.test.js",
          "pre-commit's cache stays closed while an address in it holds a login",
        ],
        failure: /not to contain/,
      },
      "store-links-parted": {
        test: [
          "test/features/ecosystems/unshare.test.js",
          "a write in node_modules does not reach the user's store, after any install outside",
        ],
        failure: /not to contain 'bad'/,
      },
      "secret-links-not-copied": {
        test: [
          "test/features/ecosystems/unshare.test.js",
          "a secret's other name in node_modules is not copied, and a link out of it is not followed",
        ],
        failure: /not to contain 'MADE-UP-SECRET'/,
      },
      "home-links-not-followed": {
        test: [
          "test/features/ecosystems/caches.test.js",
          "nothing is written through a link that a run left in its HOME",
        ],
        failure: /ECOSYSTEM_UNPREPARED/,
      },
    },
  },
  {
    guarantee: "Unless the network is open, a UDP socket neither sends nor receives.",
    mechanism:
      "The broker shuts it down and ties it to an interface that does not exist. seccomp refuses multicast groups.",
    limit: "It still takes up a port.",
    probes: {
      "mute-socket-sends-nothing": {
        test: ["test/native/network-mute.test.js", "a plain UDP socket can be bound, and sends nothing in any way"],
        failure: /-\s+"EPIPE"/,
      },
      "mute-socket-hears-nothing": {
        test: ["test/native/network-mute.test.js", "under network none, a datagram from outside gives EAGAIN"],
        failure: /expected 'from outside'/,
      },
      "multicast-refused": {
        test: ["test/native/network-mute.test.js", "it can neither share a service's port nor join a multicast group"],
        failure: /\+\s+"ok"/,
      },
    },
  },
];
