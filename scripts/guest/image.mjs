import { execa } from "execa";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";

/** Debian 12 has systemd 252, Debian 13 has 257. Each guest has one of the two message buses in common use. */
export const GUESTS = {
  6.1: { suite: "bookworm", bus: "dbus", landlockAbi: 2 },
  6.12: { suite: "trixie", bus: "dbus-broker", landlockAbi: 6 },
};
const CACHE = process.env.RUNCAGE_GUEST_CACHE ?? "/var/cache/runcage-guests";

const SYSTEM = ["systemd", "dbus-user-session", "libpam-systemd", "passwd", "mount", "iproute2", "busybox-static"];
const COMPILERS = ["gcc", "libc6-dev", "musl-tools", "make"];
const TOOLS = ["procps", "git", "python3", "curl", "openssl", "libstdc++6", "libatomic1"];
const CUSTOMIZE = join(import.meta.dirname, "customize.sh");

/** The kernel, initrd and root disk of a guest, built once for each recipe. */
export async function guestImage(name) {
  const { suite, bus } = GUESTS[name];
  const packages = [bus, ...SYSTEM, ...COMPILERS, ...TOOLS];
  const recipe = createHash("sha256").update(JSON.stringify([packages, readFileSync(CUSTOMIZE, "utf8")]));
  const directory = join(CACHE, `${suite}-${recipe.digest("hex").slice(0, 12)}`);
  if (!existsSync(directory)) await buildImage(suite, packages, directory);
  return {
    kernel: join(directory, "vmlinuz"),
    initrd: join(directory, "initrd.cpio"),
    disk: join(directory, "root.ext4"),
  };
}

export async function makeDisk(tree, file) {
  await execa("mke2fs", ["-q", "-t", "ext4", "-O", "^has_journal", "-d", tree, file, "4G"]);
}

async function buildImage(suite, packages, directory) {
  console.error(`Building the ${suite} image in ${directory}`);
  mkdirSync(CACHE, { recursive: true });
  const draft = mkdtempSync(`${directory}.draft-`);
  const tree = join(draft, "tree");
  try {
    await execa(
      "mmdebstrap",
      [
        "--variant=apt",
        `--include=${packages.join(",")}`,
        "--dpkgopt=force-unsafe-io",
        ...["doc", "man", "locale"].map((name) => `--dpkgopt=path-exclude=/usr/share/${name}/*`),
        `--customize-hook=${CUSTOMIZE}`,
        suite,
        tree,
        ...(await hostMirror()),
      ],
      { stdin: "ignore" },
    );
    for (const name of ["vmlinuz", "initrd.cpio"]) renameSync(join(tree, name), join(draft, name));
    await makeDisk(tree, join(draft, "root.ext4"));
    // --one-file-system, in case a failed build has left /dev or /proc mounted in the tree.
    await execa("rm", ["-rf", "--one-file-system", tree]);
    renameSync(draft, directory);
  } finally {
    await execa("rm", ["-rf", "--one-file-system", draft]);
  }
}

/** The Debian mirror that this machine uses. Where it has none, mmdebstrap takes its default. */
async function hostMirror() {
  const { stdout } = await execa("apt-get", ["indextargets", "--format", "$(REPO_URI)", "Label: Debian"]);
  return stdout.split("\n").filter(Boolean).slice(0, 1);
}
