import { constants, lstatSync, type Stats } from "node:fs";
import { isWithin } from "../core/base/names.js";
import { expandHome } from "../core/base/paths.js";
import type { Settings } from "../core/contract/settings.js";
import { Disk } from "../core/policy/disk.js";

/** This machine's disk, with an empty directory wherever a config names a path that is missing. For a config of another machine. */
export class AssumingDisk extends Disk {
  readonly #named: string[];
  readonly #directory: Stats = Object.assign(lstatSync("/"), {
    mode: constants.S_IFDIR | 0o755,
    uid: process.geteuid?.(),
  });

  constructor(settings: Settings) {
    super();
    const { homeRoot, workspace, gatewayRepo, addDirs, read, protect, secrets } = settings;
    const allowlist = settings.writeAllowlist.map((entry) => expandHome(entry, homeRoot));
    const paths = [homeRoot, workspace, gatewayRepo, ...addDirs, ...allowlist, ...read, ...protect, ...secrets];
    const real = new Disk();
    this.#named = paths.flatMap((path) => (path === undefined ? [] : real.trace(path).real));
  }

  override stat(path: string): Stats | undefined {
    return super.stat(path) ?? (this.#named.some((named) => isWithin(named, path)) ? this.#directory : undefined);
  }

  override allows(path: string, mode: number): boolean {
    return this.stat(path) === this.#directory || super.allows(path, mode);
  }
}
