const MUTE = "native/broker/sockets/mute.c";
const UNSHARE = "src/run/ecosystems/unshare.ts";
const caches = (title) => ["test/ecosystems/caches.test.js", title];
const unshare = (title) => ["test/ecosystems/unshare.test.js", title];
const mute = (title) => ["test/enforcement/network-mute.test.js", title];

export default [
  {
    guarantee: "What you have downloaded can be used and not changed, and nothing beside it opens.",
    mechanism: "Only the downloads are granted, to read. Hard links into pnpm's store become copies before the start.",
    limit: "What pnpm installs outside during a run stays linked to its store until the next start.",
    probes: {
      "caches-read-only": {
        edits: [["src/policy/grants.ts", '"read", "download-cache"', '"write", "download-cache"']],
        test: caches("each kind of download can be read from where its tool looks, and cannot be changed"),
        failure: /ENOENT|bad/,
      },
      "cache-copies-skip-holes": {
        edits: [["src/run/ecosystems/mirror.ts", "!holes.isClosed(`${cache}/${path}`)", "true"]],
        test: caches("credentials and profiles beside the downloads stay closed, and so does a cache under secrets"),
        failure: /MADE-UP/,
      },
      "store-links-parted": {
        edits: [[UNSHARE, "stats.nlink > 1n", "false"]],
        test: unshare("a write in node_modules does not reach the user's store, after any install outside"),
        failure: /not to contain 'bad'/,
      },
      "secret-links-not-copied": {
        edits: [[UNSHARE, "walk.holes.around(`${path}/${name}`)", "false"]],
        test: unshare("a secret's other name in node_modules is not copied, and a link out of it is not followed"),
        failure: /not to contain 'MADE-UP-SECRET'/,
      },
      "home-links-not-followed": {
        edits: [["src/changes/snapshot/pinned.ts", "constants.O_NOFOLLOW | "]],
        test: caches("nothing is written through a link that a run left in its HOME"),
        failure: /settings\.xml/,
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
        edits: [[MUTE, "shutdown(fd, SHUT_WR) &&", "0 &&"]],
        test: mute("a plain UDP socket can be bound, and sends nothing in any way"),
        failure: /-\s+"EPIPE"/,
      },
      "mute-socket-hears-nothing": {
        edits: [[MUTE, "&(int){INT_MAX}", "&(int){1}"]],
        test: mute("under network none, a datagram from outside gives EAGAIN"),
        failure: /expected 'from outside'/,
      },
      "multicast-refused": {
        edits: [["src/enforce/seccomp-sockets.ts", "joining(SOL_IP, IP_ADD_MEMBERSHIP, ", "joining(SOL_IP, "]],
        test: mute("it can neither share a service's port nor join a multicast group"),
        failure: /\+\s+"ok"/,
      },
    },
  },
  {
    guarantee: "The proxy's port without a password serves its own run alone.",
    mechanism: "The broker starts each of the run's connections to it with a token that only the supervisor shares.",
    limit: "Other programs can connect, and so use up its connections for a while.",
    probes: {
      "greeting-required": {
        edits: [["src/net/greeted.ts", '!presents(first.toString("latin1", 0, greeting.length), greeting)', "false"]],
        test: [
          "test/net/greeted.test.js",
          "the port without a password serves only a connection that starts with the greeting",
        ],
        failure: /HTTP\/1\.1 \d+/,
      },
    },
  },
];
