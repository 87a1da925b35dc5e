import { execFile } from "node:child_process";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { setUp, SLOW } from "../support/cage.js";

/** The three modes. The allowed name is never asked for. */
export const MODES = { none: "none", allow: { allow: ["unused.example.test"] }, open: "open" };
// A test takes seconds in an emulated guest, so there the allowlist, which has every check, stands for all modes.
export const CLOSED_MODES = SLOW ? ["allow"] : ["none", "allow"];
export const EVERY_MODE = SLOW ? ["allow"] : Object.keys(MODES);

// `attempt` prints one line: its function's result, "ok" if there is none, or the name of the errno.
const PRELUDE = `
import ctypes, errno, os, sys
from socket import *
who = sys.argv[1].encode()
def attempt(action):
    try: result = action()
    except OSError as error: result = errno.errorcode.get(error.errno, error)
    print("ok" if result is None else result, flush=True)
def send(address, family=AF_INET, kind=SOCK_STREAM):
    with socket(family, kind) as s: s.connect(address); s.send(who)
def server(address, family=AF_INET):
    s = socket(family); s.bind(address); s.listen(); return s
def round_trip(listener, address, family=AF_INET):
    send(address, family); return listener.accept()[0].recv(99).decode()
`;

/** A cage, and three ways to run Python with the prelude above. `who` is "caged" or "control". */
export async function setUpProbes(config, options) {
  const made = await setUp(config, options);
  const args = (code, who) => ["-ISc", PRELUDE + code, who];
  const lines = ({ stdout, stderr }) => `${stdout}${stderr}`.trim().split("\n");
  return {
    ...made,
    async inside(code) {
      const result = await made.cage.run(["python3", ...args(code, "caged")]);
      return { said: lines(result), denials: result.denials };
    },
    async outside(code) {
      return lines(await promisify(execFile)("python3", args(code, "control"), { cwd: made.project, env: made.env }));
    },
    /** A live run: `next` gives its next line, and `go` ends its `input()`. */
    async start(code) {
      const live = await made.cage.spawn(["python3", ...args(code, "caged")], { stdio: ["pipe", "pipe", "inherit"] });
      const output = createInterface(live.stdout)[Symbol.asyncIterator]();
      return { live, next: async () => (await output.next()).value, go: () => live.stdin.write("\n") };
    },
  };
}
