import { execa } from "execa";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root, scratchDirectory } from "../common.mjs";
import { makeDisk } from "./image.mjs";

const BOOT_OPTIONS = [
  "systemd.unit=job.service console=ttyS0 quiet panic=-1",
  "sysctl.kernel.yama.ptrace_scope=1",
  // These only slow an emulated processor down.
  "mitigations=off cryptomgr.notests init_on_alloc=0 nowatchdog",
  // On a busy host the boot's test of the timer can fail, and the kernel would panic.
  "no_timer_check",
  // QEMU reuses translated code only at the same address.
  "norandmaps",
];
const GUEST_ENV = { HOME: "/root", LANG: "C.UTF-8", RUNCAGE_TEST_GUEST: "1", RUNCAGE_TEST_SLOW: "1" };
const PASSED_ON = /^(CI|NO_COLOR|RUNCAGE_TEST_QUICK)$/;

/** Boots the image, streams the command's output, and resolves to its exit status. The image is left unchanged. */
export async function runInGuest(image, command, { env, seconds, cpus }) {
  const scratch = scratchDirectory("guest");
  const [job, log, status] = ["job.ext4", "console.log", "status"].map((name) => join(scratch, name));
  await packJob(join(scratch, "job"), command, env);
  await makeDisk(join(scratch, "job"), job);

  const args = [
    ["-accel", "tcg", "-cpu", "qemu64", "-smp", cpus, "-m", "2G"],
    ["-nodefaults", "-nic", "none", "-display", "none", "-no-reboot"],
    ["-kernel", image.kernel, "-initrd", image.initrd, "-append", BOOT_OPTIONS.join(" ")],
    ["-drive", `file=${image.disk},format=raw,if=virtio,snapshot=on`],
    ["-drive", `file=${job},format=raw,if=virtio,cache=unsafe`],
    ["-serial", `file:${log}`, "-serial", "stdio", "-serial", `file:${status}`],
  ];
  const stdio = ["ignore", "inherit", "inherit"];
  const qemu = await execa("qemu-system-x86_64", args.flat(), { stdio, timeout: seconds * 1000, reject: false });
  if (qemu.failed && !qemu.timedOut) throw new Error(qemu.shortMessage);
  const reported = readFileSync(status, "utf8").trim();
  if (reported !== "") return Number(reported);
  const cause = qemu.timedOut ? `did not finish in ${seconds} s` : "stopped without a result";
  throw new Error(`The guest ${cause}. Its console:\n${readFileSync(log, "utf8")}`);
}

async function packJob(tree, command, env) {
  for (const name of ["bin", "runcage"]) mkdirSync(join(tree, name), { recursive: true });
  copyFileSync(process.execPath, join(tree, "bin/node"));
  copyFileSync(join(import.meta.dirname, "start.sh"), join(tree, "start.sh"));
  const passed = Object.entries(process.env).filter(([name]) => PASSED_ON.test(name));
  const variables = [...Object.entries({ ...GUEST_ENV, ...env }), ...passed].map((pair) => pair.join("="));
  writeFileSync(join(tree, "argv"), [...variables, ...command].map((word) => `${word}\0`).join(""));
  for (const name of readdirSync(root).filter((entry) => entry !== ".git")) {
    const paths = [realpathSync(join(root, name)), join(tree, "runcage", name)];
    // Hard links spare the copying of half a gigabyte, where one file system holds both places.
    const linked = name === "node_modules" && !(await execa("cp", ["-alT", ...paths], { reject: false })).failed;
    if (!linked) await execa("cp", ["-aT", "--remove-destination", ...paths]);
  }
  await execa("chmod", ["-R", "a+rX", tree]);
}
