import { expect, test } from "vitest";
import { parseHostEntry } from "../../../src/core/config/host-groups.js";
import { canonicalHost, parseHostRule } from "../../../src/core/config/hosts.js";

test.each([
  ["api.example.com", "api.example.com", "name", [443, 80]],
  [" API.Example.COM. ", "api.example.com", "name", [443, 80]],
  ["example.com:8443", "example.com", "name", [8443]],
  ["build_cache:65535", "build_cache", "name", [65535]],
  ["bücher.example", "xn--bcher-kva.example", "name", [443, 80]],
  ["*.example.org", "example.org", "subdomains", [443, 80]],
  ["*.Bücher.example.:22", "xn--bcher-kva.example", "subdomains", [22]],
  ["127.0.0.1:5432", "127.0.0.1", "address", [5432]],
  ["192.0.2.7", "192.0.2.7", "address", [443, 80]],
  ["[::1]:5432", "::1", "address", [5432]],
  ["[2001:DB8:0:0:0:0:0:7]", "2001:db8::7", "address", [443, 80]],
])("the entry %j stands for %s", (entry, host, kind, ports) => {
  expect(parseHostRule(entry)).toEqual({ host, kind, ports });
});

test.each([
  ["", "is empty"],
  ["https://api.example.com/v1", 'Write "api.example.com"'],
  ["http://me:pw@example.com:8080", 'Write "example.com:8080"'],
  ["http://[::1]/x", 'Write "[::1]"'],
  ["example.com/path", 'Write "example.com"'],
  ["git@example.com:team/repo.git", 'Write "example.com"'],
  ["a.example, b.example", "an entry of its own"],
  ["10.0.0.0/8", "range"],
  ["fd00::/8", "range"],
  ["*", '"open"'],
  ["*:443", '"open"'],
  [".example.com", 'Write "*.example.com"'],
  ["*example.com:22", 'Write "*.example.com:22"'],
  ["api.*.example.com", 'Write "*.example.com"'],
  ["10.0.0.*", "List each host"],
  ["*.10.0.0.1", "List each address"],
  ["example.com:0", 'Write "example.com:443"'],
  ["example.com:65536", "1 to 65535"],
  ["example.com:080", 'Write "example.com:80"'],
  ["example.com:8000-9000", "one to an entry"],
  ["example.com:*", "1 to 65535"],
  ["example.com:", "1 to 65535"],
  ["5432", '"127.0.0.1:5432"'],
  ["::1", 'Write "[::1]"'],
  ["127.1:80", '"127.0.0.1:80"'],
  ["0x7f.0.0.1", '"127.0.0.1"'],
  ["2130706433", '"127.0.0.1"'],
  ["010.0.0.1", '"8.0.0.1"'],
  ["[::ffff:192.0.2.7]", '"192.0.2.7"'],
  ["0.0.0.0:3000", '"127.0.0.1:3000"'],
  ["[::]", '"127.0.0.1"'],
  ["224.0.0.1", "multicast"],
  ["[ff02::1]", "multicast"],
  ["[fe80::1]", "link-local"],
  ["*.localhost", 'Write "localhost"'],
  ["256.0.0.1", "not a host name"],
  ["a..example", "not a host name"],
  ["ex%61mple.com", "not a host name"],
  ["[example.com]", "not a host name"],
  [`${"a".repeat(64)}.example`, "not a host name"],
])("the entry %j could have no effect, and the error says %j", (entry, remedy) => {
  expect(() => parseHostRule(entry)).toThrow(remedy);
});

test("every spelling of one address in a request comes to the same host", () => {
  const spellings = ["127.0.0.1", "127.1", "0x7f000001", "[::ffff:127.0.0.1]", "[0:0:0:0:0:ffff:7f00:1]"];
  expect(new Set(spellings.map(canonicalHost))).toEqual(new Set(["127.0.0.1"]));
});

test.each(["localhost:5432", "LocalHost.:5432"])("%s means that port on both addresses of loopback", (entry) => {
  expect(parseHostEntry(entry)).toEqual(["127.0.0.1", "::1"].map((host) => ({ host, kind: "address", ports: [5432] })));
});
