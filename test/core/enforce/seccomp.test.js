import { spawnSync } from "node:child_process";
import { constants } from "node:os";
import { describe, expect, test } from "vitest";
import { describeRefusal, placeOf } from "../../../src/core/enforce/refusals.js";
import { buildFilter, filterTable } from "../../../src/core/enforce/seccomp.js";
import { ARCHITECTURES, SYSCALLS } from "../../../src/core/enforce/syscalls.js";

const ACTIONS = { 0x7fff0000: "allow", 0x7fc00000: "broker", 0x80000000: "kill", 0x50000: "succeed" };

/** Runs classic BPF as the kernel would. */
function evaluate(filter, audit, number, args = []) {
  let accumulator = 0;
  for (let at = 0; ; at += 8) {
    const [code, ifTrue, ifFalse, operand] = [
      filter.readUInt16LE(at),
      filter[at + 2],
      filter[at + 3],
      filter.readUInt32LE(at + 4),
    ];
    const branch = (holds) => (at += 8 * (holds ? ifTrue : ifFalse));
    if (code === 0x20) accumulator = [number, audit][operand / 4] ?? args[(operand - 16) / 8] ?? 0;
    else if (code === 0x54) accumulator = (accumulator & operand) >>> 0;
    else if (code === 0x05) at += 8 * operand;
    else if (code === 0x15) branch(accumulator === operand);
    else if (code === 0x35) branch(accumulator >= operand);
    else if (code === 0x45) branch(accumulator & operand);
    else if (operand > 0x7fc00000 && operand < 0x7fc10000) return `named ${operand & 0xff}`;
    else return ACTIONS[operand] ?? operand & 0xffff;
  }
}

/** What the table says, read top to bottom. */
function lookUp(rows, call, args) {
  const holds = ({ argument, anyOf, mask = -1, is }) =>
    is ? is.includes((args[argument] & mask) >>> 0) : args[argument] & anyOf;
  const { action = "allow", named } =
    rows.find((row) => row.calls.includes(call) && (row.when ?? []).every(holds)) ?? {};
  const error = constants.errno[action];
  return error && named ? `named ${error}` : (error ?? action);
}

function argumentsFor(rows, call) {
  const samples = [Array(6).fill(0), Array(6).fill(0xffffffff)];
  for (const { when = [] } of rows.filter((row) => row.calls.includes(call))) {
    for (let pick = 0; pick < 9; pick++) {
      const args = Array(6).fill(0);
      for (const { argument, anyOf, is } of when)
        args[argument] = (args[argument] | (is ? is[pick % is.length] : anyOf)) >>> 0;
      samples.push(args, ...args.map((_, at) => args.with(at, (args[at] ^ 1) >>> 0)));
    }
  }
  return samples;
}

describe.each([
  ["x64", "x86_64"],
  ["arm64", "aarch64"],
])("on %s", (architecture, libseccompName) => {
  const { audit, column } = ARCHITECTURES[architecture];
  const usual = {
    architecture,
    landlockAbi: 6,
    broker: true,
    pidfdGetfd: true,
    openNetwork: false,
    ownUnixSockets: true,
  };

  test.each([
    {},
    { landlockAbi: 2, pidfdGetfd: false },
    { broker: false },
    { openNetwork: true, ownUnixSockets: false },
  ])("the compiled filter decides as the table reads, with %o", (change) => {
    const [rows, filter] = [filterTable({ ...usual, ...change }), buildFilter({ ...usual, ...change })];
    const names = new Map(Object.entries(SYSCALLS).map(([name, numbers]) => [numbers[column], name]));
    for (const [first, last] of ARCHITECTURES[architecture].reviewed) {
      for (let number = first; number <= last; number++) {
        const samples = argumentsFor(rows, names.get(number));
        const expected = samples.map((args) => lookUp(rows, names.get(number), args));
        expect(
          samples.map((args) => evaluate(filter, audit, number, args)),
          `call ${number}`,
        ).toEqual(expected);
      }
    }
  });

  test("a refusal is named by its call, and only those that callers fall back from have no name", () => {
    const rows = filterTable(usual).filter(({ action }) => action in constants.errno);
    expect(rows.flatMap(({ named, calls }) => (named ? [] : calls)).sort()).toEqual([
      "clone3",
      "file_setattr",
      "io_uring_setup",
      "openat2",
      "removexattrat",
      "seccomp",
      "setxattrat",
    ]);
    const reported = `${placeOf("descriptorRun")} ${SYSCALLS.execveat[column]}`;
    expect(describeRefusal(reported, architecture)).toMatchObject({ target: "execveat of a descriptor" });
  });

  test("another architecture is killed, and x32 and unreviewed numbers get ENOSYS", () => {
    const filter = buildFilter(usual);
    expect(evaluate(filter, audit, 0)).toBe("allow");
    expect(
      [0x40000003, 0x40000028].map((other) => evaluate(filter, other, 0)),
      "architectures",
    ).toEqual(["kill", "kill"]);
    const numbers = [400, 470, 1000, 0x40000000, 0x40000027, 0xffffffff];
    expect(
      numbers.map((number) => evaluate(filter, audit, number)),
      "numbers",
    ).toEqual(numbers.map(() => constants.errno.ENOSYS));
  });

  const resolve = (name) => spawnSync("scmp_sys_resolver", ["-a", libseccompName, name], { encoding: "utf8" });

  test.skipIf(resolve("read").error)("the call numbers are libseccomp's", () => {
    for (const [name, numbers] of Object.entries(SYSCALLS)) {
      const theirs = Number(resolve(name).stdout);
      // An older libseccomp does not know the newest calls, whose numbers are the same everywhere.
      if (theirs === -1) expect(numbers[0] > 450 && numbers[0] === numbers[1], name).toBe(true);
      else expect(numbers[column], name).toBe(theirs < 0 ? null : theirs);
    }
  });
});
