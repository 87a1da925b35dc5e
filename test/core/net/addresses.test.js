import { expect, test } from "vitest";
import { classifyAddress, inRange, isLoopback } from "../../../src/core/net/addresses.js";

const CLASSES = {
  public: `192.0.2.7 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 223.255.255.255
    2001:db8::7 ::ffff:192.0.2.7 64:ff9b::192.0.2.7 2002:c000:207::1`,
  loopback: "127.0.0.1 127.255.0.9 ::1 0:0:0:0:0:0:0:1 ::ffff:127.0.0.1 ::FFFF:7f00:1 64:ff9b::7f00:1 2002:7f00:1::",
  "link-local": "169.254.169.254 fe80::1 fe80::1%lo febf::1 ::ffff:169.254.169.254 64:ff9b::a9fe:a9fe",
  private: `10.0.0.0 10.255.255.255 172.16.0.0 172.31.255.255 192.168.1.1 100.64.0.0 100.127.255.255 168.63.129.16
    fc00::1 fd00:ec2::254 fec0::1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:c0a8:101::1`,
  unspecified: "0.0.0.0 0.1.2.3 :: ::ffff:0.0.0.0",
  multicast: "224.0.0.1 239.255.255.250 ff02::1",
  reserved: "255.255.255.255 192.0.0.192 198.19.0.1 ::127.0.0.1 ::ffff:0:10.0.0.1 2001::1 100::1 127.1 example.com",
};

test.each(Object.keys(CLASSES))("%s addresses are known as such in every spelling", (kind) => {
  const addresses = CLASSES[kind].split(/\s+/);
  expect(addresses.map((address) => [address, classifyAddress(address)])).toEqual(addresses.map((a) => [a, kind]));
});

test("a public address of this machine is not public, also behind a translation", () => {
  const own = ["192.0.2.7", "2001:DB8:0::7"];
  const classes = ["192.0.2.7", "64:ff9b::c000:207", "2001:db8::7", "192.0.2.8"].map((a) => classifyAddress(a, own));
  expect(classes).toEqual(["this-machine", "this-machine", "this-machine", "public"]);
});

test("only real loopback addresses count as staying on this machine", () => {
  const hosts = ["127.0.0.2", "::1", "64:ff9b::7f00:1", "127.example.test"];
  expect(hosts.map(isLoopback)).toEqual([true, true, false, false]);
});

test("nothing lies in a malformed range, or in one of the other family", () => {
  const ranges = ["10.0.0.0/8", "10.0.0.0/33", "10.0.0.0/", "ten/8", "::/0"];
  expect(ranges.map((range) => inRange("10.0.0.0", range))).toEqual([true, false, false, false, false]);
});
