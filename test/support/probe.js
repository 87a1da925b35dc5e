import { spawn, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expect, onTestFinished } from "vitest";
import { SYSCALLS } from "../../src/core/enforce/syscalls.js";

const NUMBERS = Object.fromEntries(
  Object.entries(SYSCALLS).map(([name, numbers]) => [name, numbers[process.arch === "arm64" ? 1 : 0] ?? -1]),
);

const PRELUDE = `
import ctypes, errno, fcntl, json, os, resource, signal, socket, struct, sys, time
libc = ctypes.CDLL(None, use_errno=True)
libc.syscall.restype = ctypes.c_long
NUMBERS = ${JSON.stringify(NUMBERS)}
def call(name, *args):
    words = [ctypes.c_long(a) if isinstance(a, int) else a for a in (NUMBERS.get(name, name), *args, 0, 0, 0, 0, 0, 0)[:7]]
    result = libc.syscall(*words)
    if result < 0: raise OSError(ctypes.get_errno(), "failed")
    return result
def buffer(size=256): return ctypes.create_string_buffer(size)
def attempt(code):
    try: exec(code, globals())
    except OSError as error: return errno.errorcode[error.errno].replace("ENOTSUP", "EOPNOTSUPP")
    return "ok"
`;

/** The command line for a Python program that has `call(name, ...)` for raw system calls. */
export function python(program) {
  return ["python3", "-IS", "-c", `${PRELUDE}\n${program}`];
}

/** Runs each key as Python in one process, in order, and expects its value: "ok" or an errno's name. */
export async function expectOutcomes(cage, expected, options) {
  const result = await cage.run(attempts(expected), options);
  expect(result.stderr).toBe("");
  expectSame(JSON.parse(result.stdout), expected);
  return result;
}

/** The same without a cage, as the control. */
export function expectUncaged(cwd, expected) {
  const [file, ...args] = attempts(expected);
  const { stdout, stderr } = spawnSync(file, args, { cwd, encoding: "utf8", env: { PATH: "/usr/bin:/bin" } });
  expect(stderr).toBe("");
  expectSame(JSON.parse(stdout), expected);
}

/** Gives every one of these attempts the same outcome. */
export function all(outcome, codes) {
  return Object.fromEntries(codes.map((code) => [code, outcome]));
}

/** A process outside the cage, which ends with the test. */
export function bystander() {
  const child = spawn("sleep", ["300"], { stdio: "ignore" });
  onTestFinished(() => child.kill("SIGKILL"));
  return child.pid;
}

/** State and parent of a process; undefined once it has ended. */
export function processInfo(pid) {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
    return fields[0] === "Z" ? undefined : { state: fields[0], parent: Number(fields[1]) };
  } catch {
    return undefined;
  }
}

/** Resolves with a stream's first line. */
export function firstLine(stream) {
  return new Promise((resolve) => {
    let text = "";
    stream.on("data", (chunk) => (text += chunk).includes("\n") && resolve(text.split("\n")[0]));
    stream.once("close", () => resolve(text));
  });
}

function attempts(expected) {
  return python(
    `print(json.dumps([attempt(code) for code in json.loads(${JSON.stringify(JSON.stringify(Object.keys(expected)))})]))`,
  );
}

// Only the differences are compared, so that a failure's message names the attempt.
function expectSame(outcomes, expected) {
  const wrong = Object.entries(expected).flatMap(([code, outcome], at) =>
    [outcome].flat().includes(outcomes[at]) ? [] : `${code} gave ${outcomes[at]}, not ${outcome}`,
  );
  expect(wrong, wrong.join("; ")).toEqual([]);
}
