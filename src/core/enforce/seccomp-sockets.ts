import type { Action, Row, Test } from "./bpf.js";
import type { FilterFacts } from "./filter-facts.js";

const [AF_UNIX, AF_INET, AF_INET6, AF_NETLINK] = [1, 2, 10, 16];
const [SOCK_STREAM, SOCK_DGRAM, SOCK_SEQPACKET, TYPE_MASK] = [1, 2, 5, 0xf];
const [IPPROTO_TCP, IPPROTO_UDP, NETLINK_ROUTE] = [6, 17, 0];
const MSG_FASTOPEN = 0x20000000;
const [SOL_IP, SOL_IPV6] = [0, 41];
const [IP_ADD_MEMBERSHIP, IP_ADD_SOURCE_MEMBERSHIP, IPV6_JOIN_GROUP, IPV6_JOIN_ANYCAST] = [35, 39, 20, 27];
const [MCAST_JOIN_GROUP, MCAST_JOIN_SOURCE_GROUP] = [42, 46];

const family = (...is: number[]): Test => ({ argument: 0, is });
const type = (...is: number[]): Test => ({ argument: 1, mask: TYPE_MASK, is });
const protocol = (...is: number[]): Test => ({ argument: 2, is });

const PEER_NAME: Row = {
  calls: ["getpeername"],
  action: "broker",
  reason: "a socket that was led to the supervisor tells the address that it asked for",
};

/** The filter's rows for sockets. */
// prettier-ignore
export function socketRows({ broker, pidfdGetfd, openNetwork, ownUnixSockets }: FilterFacts): Row[] {
  // Without pidfd_getfd, the broker can act only on sockets that it made.
  const withBroker: Action = pidfdGetfd ? "allow" : "broker";
  const withoutBroker: Action = openNetwork ? "allow" : "EAFNOSUPPORT";
  const create = broker ? withBroker : withoutBroker;
  // probe unix-socket-refused: without ownUnixSockets
  const hasUnixSockets = broker && ownUnixSockets;
  const useWithoutBroker: Action = openNetwork ? "allow" : "EACCES";
  const inet = family(AF_INET, AF_INET6);
  const connected = [family(AF_UNIX), type(SOCK_STREAM, SOCK_SEQPACKET)];
  return [
    { calls: ["socketpair"], when: connected, action: "allow", reason: "its ends reach only each other" },
    // probe datagram-pair-refused: remove
    { calls: ["socketpair"], action: "EAFNOSUPPORT", named: "unixDatagram", reason: "a datagram pair can be aimed at any path" },
    { calls: ["socket"], when: connected, action: hasUnixSockets ? create : "EAFNOSUPPORT", named: "noUnixSockets", reason: "the user's bus is a way out" },
    { calls: ["socket"], when: [family(AF_UNIX)], action: "EAFNOSUPPORT", named: "unixDatagram", reason: "it can be aimed at any path" },
    { calls: ["socket"], when: [inet, type(SOCK_STREAM), protocol(0, IPPROTO_TCP)], action: create, reason: "plain TCP" },
    { calls: ["socket"], when: [inet, type(SOCK_DGRAM), protocol(0, IPPROTO_UDP)], action: broker && !openNetwork ? "broker" : create,
      reason: "UDP needs no connect, so it is for an open network alone; else the broker refuses the socket or makes it mute" },
    { calls: ["socket"], when: [inet], action: "EPROTONOSUPPORT", named: "protocol", reason: "raw, ICMP, MPTCP and SCTP pass Landlock's rules" },
    { calls: ["socket"], when: [family(AF_NETLINK), protocol(NETLINK_ROUTE)], action: create, reason: "lists interfaces; changes nothing without capabilities" },
    // probe socket-families-listed: remove
    { calls: ["socket"], action: "EAFNOSUPPORT", named: "family", reason: "every other family" },
    { calls: ["bind", "listen", "connect"], action: broker ? "broker" : useWithoutBroker, reason: "Landlock matches ports, not addresses" },
    ...(broker && !openNetwork ? [PEER_NAME] : []),
    { calls: ["sendto", "sendmmsg"], when: [{ argument: 3, anyOf: MSG_FASTOPEN }], action: "EOPNOTSUPP", named: "fastOpen", reason: "connects without connect" },
    { calls: ["sendmsg"], when: [{ argument: 2, anyOf: MSG_FASTOPEN }], action: "EOPNOTSUPP", named: "fastOpen", reason: "connects without connect" },
    ...(openNetwork ? [] : [
      // probe multicast-refused: without IP_ADD_MEMBERSHIP
      refuseGroups(SOL_IP, IP_ADD_MEMBERSHIP, IP_ADD_SOURCE_MEMBERSHIP),
      refuseGroups(SOL_IPV6, IPV6_JOIN_GROUP, IPV6_JOIN_ANYCAST),
    ]),
  ];
}

function refuseGroups(level: number, ...options: number[]): Row {
  const when: Test[] = [
    { argument: 1, is: [level] },
    { argument: 2, is: [...options, MCAST_JOIN_GROUP, MCAST_JOIN_SOURCE_GROUP] },
  ];
  return {
    calls: ["setsockopt"],
    when,
    action: "EACCES",
    named: "multicast",
    reason: "the kernel tells the network of each group joined",
  };
}
