export default [
  {
    guarantee: "Services on this machine are out of reach unless they are listed, while the run's own servers work.",
    mechanism: "The broker connects for the command, after it has looked up who listens there.",
    limit: '`network: "open"` opens TCP and UDP, on loopback too.',
    probes: {
      "local-services-closed": {
        test: ["test/native/network-servers.test.js", "another run's server is closed, even in the same cage"],
        failure: /\+\s+"caged"/,
      },
    },
  },
  {
    guarantee: "A client that knows no proxy reaches listed hosts alone, and its lookups go nowhere.",
    mechanism:
      "The supervisor makes up an address for each name, and judges that name at `connect`. The broker leads the socket to it with a ticket.",
    limit: "Other programs can connect to that port, and so use up its connections for a while.",
    probes: {
      "direct-name-judged": {
        test: [
          "test/native/network-names.test.js",
          "an unlisted name or port is refused at connect, by name, and is never looked up",
        ],
        failure: /\+\s+"other.example.test"/,
      },
      "direct-connections-bounded": {
        test: [
          "test/native/network-names.test.js",
          "many threads connect at once, and connections beyond the bound are refused and named",
        ],
        failure: /'hello', 260/,
      },
      "resolver-settings-sealed": {
        test: [
          "test/native/network-names.test.js",
          "the resolver's settings are a stand-in that cannot be written, unless the network is open",
        ],
        failure: /\+\s+"ok"/,
      },
      "ticket-required": {
        test: [
          "test/core/net/dns.test.js",
          "the port for the broker serves only a connection that starts with an unused ticket",
        ],
        failure: /REACHED-THE-SERVER/,
      },
      "dns-name-checked": {
        test: ["test/core/net/dns.test.js", "a name that no entry could spell does not exist"],
        failure: /\+\s+0,/,
      },
      "name-table-bounded": {
        test: [
          "test/core/net/dns.test.js",
          "a flood of names leaves the table bounded, and listed names their addresses, also when the range has gone round",
        ],
        failure: /early\.test/,
      },
    },
  },
  {
    guarantee: "Of other programs' Unix sockets, a run reaches the listed ones alone.",
    mechanism: "The broker pins the socket's file, and the supervisor compares its identity with the listed ones.",
    limit: "A listed service acts outside the cage.",
    probes: {
      "replaced-socket-refused": {
        test: [
          "test/native/network-sockets.test.js",
          "a socket that the run moves to the listed path is not the listed one",
        ],
        failure: /\+ other/,
      },
      "socket-link-untrusted": {
        test: [
          "test/native/network-sockets.test.js",
          "a link that a run could have made lists nothing, and the report says so",
        ],
        failure: /\+ other/,
      },
      "control-socket-never-listed": {
        test: [
          "test/native/network-sockets.test.js",
          "the socket on which the supervisor hears allow cannot be listed",
        ],
        failure: /instead of rejecting/,
      },
      "powerful-socket-not-offered": {
        test: [
          "test/native/network-sockets.test.js",
          "a socket that hands over the machine or its keys gets no flag, and listing one gives a warning",
        ],
        failure: /--allow-socket/,
      },
    },
  },
  {
    guarantee: "The proxy reaches listed hosts alone, at public addresses, for its own run.",
    mechanism:
      "It checks the name, resolves it once, dials only an address that it checked, and asks for the run's token.",
    limit: "TLS is not opened, so whatever an allowed host accepts can be sent to it.",
    probes: {
      "host-allowlist": {
        test: [
          "test/core/net/proxy.test.js",
          "an allowed host is reached and counted; another is refused, noted and never looked up",
        ],
        failure: /\+\s+"body": "REACHED-THE-SERVER"/,
      },
      "private-addresses-refused": {
        test: [
          "test/core/net/proxy.test.js",
          "an allowed name that resolves to an unlisted loopback address is refused",
        ],
        failure: /expected 200 to be 403/,
      },
      "checked-address-dialled": {
        test: [
          "test/core/net/proxy.test.js",
          "the connection goes to the address that was checked, whatever the name resolves to next",
        ],
        failure: /expected \[ \+0, 1 \] to deeply equal \[ 1, \+0 \]/,
      },
      "approval-must-be-true": {
        test: [
          "test/core/net/approvals.test.js",
          "an approver that says something other than true refuses the connection",
        ],
        failure: /to be 403/,
      },
      "proxy-own-servers-only": {
        test: [
          "test/core/net/own-servers.test.js",
          "the proxy does not take another program's server for the run's own",
        ],
        failure: /to be '200/,
      },
      "proxy-token-required": {
        test: ["test/core/net/proxy.test.js", "a proxy serves neither a client without its token nor another run"],
        failure: /expected 200 to be 407/,
      },
    },
  },
  {
    guarantee: "An injected key never enters the cage, and goes only to its own API.",
    mechanism:
      "The proxy swaps the run's placeholder for it, beneath the base path and over verified TLS, and masks it in replies.",
    limit: "The run can use the API, at the key's expense, for as long as it lasts.",
    probes: {
      "placeholder-required": {
        test: ["test/core/net/injection.test.js", "each placeholder stands for its own API, and only in its own run"],
        failure: /expected \[ 200, 200 \]/,
      },
      "key-beneath-base-path": {
        test: ["test/core/net/injection.test.js", "the key goes to no path outside the base path, however it is spelt"],
        failure: /expected \[ '\/admin', 200 \]/,
      },
      "key-for-listed-methods": {
        test: [
          "test/core/net/schemes.test.js",
          "the key is added to the listed methods alone, and no override names another",
        ],
        failure: /expected \[ 200, 200, 200 \]/,
      },
      "key-masked": {
        test: [
          "test/core/net/injection.test.js",
          "a key that a 401 reply quotes is masked, in a header and across chunks",
        ],
        failure: /\+\s+"body": .*made-up-key/,
      },
      "key-masked-in-headers": {
        test: ["test/core/net/echoes.test.js", "no part of a 200 reply's head or tail carries the key"],
        failure: /not to contain/,
      },
      "key-masked-when-encoded": {
        test: [
          "test/core/net/echoes.test.js",
          "a key is masked as a Basic login, in a header and wherever the body is cut",
        ],
        failure: /to match/,
      },
      "key-not-in-ranges": {
        test: ["test/core/net/echoes.test.js", "a reply cannot be asked for in pieces or in another character set"],
        failure: /to deeply equal/,
      },
      "certificate-verified": {
        test: [
          "test/core/net/injection.test.js",
          "the key goes only to a server whose certificate is trusted and has the API's name",
        ],
        failure: /expected 'REACHED-THE-SERVER'/,
      },
    },
  },
  {
    guarantee: "A run cannot make the proxy hold unbounded memory or connections.",
    mechanism: "Headers and open connections are bounded for each run.",
    limit: "Bandwidth is not limited.",
    probes: {
      "proxy-headers-bounded": {
        test: ["test/core/net/streams.test.js", "oversized headers are refused, and large ones pass"],
        failure: /-\s+431/,
      },
      "proxy-connections-bounded": {
        test: ["test/core/net/streams.test.js", "connections beyond the bound are closed and noted, until one ends"],
        failure: /instead of rejecting/,
      },
    },
  },
];
