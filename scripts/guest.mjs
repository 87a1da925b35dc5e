// Runs a command as root in a copy of the built checkout, in a QEMU guest with systemd, Yama scope 1 and no network.
// usage: guest.mjs [--timeout SECONDS] [--cpus N] 6.1|6.12 [-- COMMAND [ARG...]]
// Exits with the command's status, or 125 if the guest gave none. Without a command, only builds the image.
import { parseArgs } from "node:util";
import { findProgram } from "./common.mjs";
import { GUESTS, guestImage } from "./guest/image.mjs";
import { runInGuest } from "./guest/machine.mjs";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { timeout: { type: "string", default: "2400" }, cpus: { type: "string", default: "1" } },
});
const [name, ...command] = positionals;

try {
  if (!Object.hasOwn(GUESTS, name)) {
    throw new Error(`Expected a guest (${Object.keys(GUESTS).join(" or ")}), then -- and a command.`);
  }
  if (process.getuid() !== 0 || process.arch !== "x64") throw new Error("A guest needs root on an x86-64 machine.");
  if (!["qemu-system-x86_64", "mmdebstrap", "mke2fs"].every(findProgram)) {
    throw new Error("A guest needs the Debian packages qemu-system-x86, mmdebstrap and e2fsprogs.");
  }
  const image = await guestImage(name);
  if (command.length === 0) process.exit(0);
  process.exitCode = await runInGuest(image, command, {
    env: { RUNCAGE_TEST_ABI: String(GUESTS[name].landlockAbi) },
    seconds: Number(values.timeout),
    cpus: values.cpus,
  });
} catch (error) {
  console.error(error.message);
  process.exitCode = 125;
}
