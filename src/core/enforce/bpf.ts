import { constants } from "node:os";
import { placeOf, type RefusalName } from "./refusals.js";
import { ARCHITECTURES, SYSCALLS, type Architecture, type Syscall } from "./syscalls.js";

/** A test of an argument's low 32 bits: every argument that the table looks at is an `int`. */
export type Test = { argument: number } & ({ anyOf: number } | { mask?: number; is: number[] });

/** `succeed` returns 0 without running the call. */
export type Action = "allow" | "broker" | "succeed" | keyof typeof constants.errno;

/** For a call, the first row whose tests all hold decides. With no such row it is allowed. */
export interface Row {
  calls: Syscall[];
  when?: Test[];
  action: Action;
  /** An error with a name is given by the broker, which reports it. The others are those that callers fall back from. */
  named?: RefusalName | undefined;
  reason: string;
}

type Instruction = [code: number, ifTrue: number, ifFalse: number, operand: number];

/** From this call number up to the next span's, this code decides. */
interface Span {
  from: number;
  code: Instruction[];
}

const [LOAD, AND, JUMP, IF_EQUAL, IF_AT_LEAST, IF_ANY, RETURN] = [0x20, 0x54, 0x05, 0x15, 0x35, 0x45, 0x06];
const [NUMBER_OFFSET, ARCHITECTURE_OFFSET, ARGUMENTS_OFFSET] = [0, 4, 16];
const [KILL_PROCESS, ERRNO, NOTIFY, ALLOW] = [0x80000000, 0x50000, 0x7fc00000, 0x7fff0000];
const LONGEST_BRANCH = 255;
// probe unreviewed-numbers-refused: "allow"
const UNREVIEWED: Action = "ENOSYS";

/** Compiles the table to classic BPF, as a binary search over call numbers. native/broker/refusals.c runs it too. */
export function compileFilter(rows: Row[], architecture: Architecture): Buffer {
  const program: Instruction[] = [
    [LOAD, 0, 0, ARCHITECTURE_OFFSET],
    [IF_EQUAL, 1, 0, ARCHITECTURES[architecture].audit],
    // probe foreign-architecture-killed: [RETURN, 0, 0, 0x7fff0000]
    [RETURN, 0, 0, KILL_PROCESS],
    [LOAD, 0, 0, NUMBER_OFFSET],
    ...search(spansOf(rows, architecture)),
  ];
  const bytes = Buffer.alloc(program.length * 8);
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  program.forEach((instruction, index) => {
    view.setUint16(index * 8, instruction[0], true);
    view.setUint8(index * 8 + 2, instruction[1]);
    view.setUint8(index * 8 + 3, instruction[2]);
    view.setUint32(index * 8 + 4, instruction[3], true);
  });
  return bytes;
}

// x32 calls have bit 30 set, and so fall among the unreviewed numbers.
function spansOf(rows: Row[], architecture: Architecture): Span[] {
  const { column, reviewed } = ARCHITECTURES[architecture];
  const allowed = [finish("allow")];
  const starts = new Map<number, Instruction[]>();
  for (const [first, last] of reviewed) {
    starts.set(first, allowed);
    starts.set(last + 1, [finish(UNREVIEWED)]);
  }
  const byNumber = new Map<number, Row[]>();
  for (const row of rows) {
    for (const call of row.calls) {
      const number = SYSCALLS[call][column];
      if (number !== null) byNumber.set(number, [...(byNumber.get(number) ?? []), row]);
    }
  }
  byNumber.forEach((own, number) => {
    starts.set(number, decide(own));
    if (!starts.has(number + 1)) starts.set(number + 1, allowed);
  });
  const spans = Array.from(starts, ([from, code]) => ({ from, code })).sort((a, b) => a.from - b.from);
  return spans.filter((span, index) => !isSameReturn(span.code, spans[index - 1]?.code));
}

function isSameReturn(code: Instruction[], other: Instruction[] | undefined): boolean {
  return code.length === 1 && other?.length === 1 && code[0]?.[3] === other[0]?.[3];
}

function search(spans: Span[]): Instruction[] {
  const middle = spans.length >> 1;
  const pivot = spans[middle] as Span;
  if (middle === 0) return pivot.code;
  const below = search(spans.slice(0, middle));
  const branch: Instruction[] =
    below.length <= LONGEST_BRANCH
      ? [[IF_AT_LEAST, below.length, 0, pivot.from]]
      : [
          [IF_AT_LEAST, 0, 1, pivot.from],
          [JUMP, 0, 0, below.length],
        ];
  return branch.concat(below, search(spans.slice(middle)));
}

function decide([row, ...rest]: Row[]): Instruction[] {
  if (!row) return [finish("allow")];
  const code = (row.when ?? []).reduceRight(
    (after, test) => check(test, after.length).concat(after),
    [finish(row.action, row.named)],
  );
  return row.when ? code.concat(decide(rest)) : code;
}

/** Falls through if the test holds, and otherwise skips the `after` instructions that follow. */
function check(test: Test, after: number): Instruction[] {
  const load: Instruction = [LOAD, 0, 0, ARGUMENTS_OFFSET + 8 * test.argument];
  if ("anyOf" in test) return [load, [IF_ANY, 0, after, test.anyOf]];
  const last = test.is.length - 1;
  const comparisons = test.is.map((value, index): Instruction => [
    IF_EQUAL,
    last - index,
    index === last ? after : 0,
    value,
  ]);
  return test.mask === undefined ? [load, ...comparisons] : [load, [AND, 0, 0, test.mask], ...comparisons];
}

function finish(action: Action, named?: RefusalName): Instruction {
  if (action === "allow" || action === "broker") return [RETURN, 0, 0, action === "allow" ? ALLOW : NOTIFY];
  const error = action === "succeed" ? 0 : constants.errno[action];
  return [RETURN, 0, 0, named ? NOTIFY | (placeOf(named) << 8) | error : ERRNO | error];
}
