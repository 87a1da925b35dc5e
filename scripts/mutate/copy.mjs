import { execa } from "execa";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { C_FLAGS, nativeSources, PRELOAD_FLAGS } from "../build/native-sources.mjs";
import { root, scratchDirectory } from "../common.mjs";
import { applyMarkers } from "./markers/markers.mjs";

const LEFT_OUT = [".git", "node_modules", "dist", "build"];
// Without optimisation for speed, and without warnings since an edit leaves variables unused.
const COMPILE = [...C_FLAGS, "-O0", "-w", "-c"];

/** A scratch copy of the checkout, which is edited and built again for each probe. */
export class Copy {
  #originals = new Map();
  #built = {};

  constructor(stage, source = root) {
    this.stage = stage;
    this.path = scratchDirectory("mutate");
    const names = readdirSync(source).filter((name) => source !== root || !LEFT_OUT.includes(name));
    execFileSync("cp", ["-a", ...names, this.path], { cwd: source });
    execFileSync("chmod", ["-R", "a+rX", this.path]);
    if (source === root) symlinkSync(join(stage.checkout, "node_modules"), join(this.path, "node_modules"));
  }

  /** Call while this one is unedited. */
  clone() {
    const copy = new Copy(this.stage, this.path);
    copy.#built = { ...this.#built };
    return copy;
  }

  /** Most tests import src/ itself. */
  usesBundles(testFile) {
    return /^test\/(cli|guest|inspect)\//.test(testFile) || /\bCLI\b|dist\/|codex-sdk/.test(this.#read(testFile));
  }

  /** Undoes the last edits, makes those of these markers, and builds what has changed. */
  async become(markers, withBundles) {
    for (const [file, text] of this.#originals) writeFileSync(join(this.path, file), text);
    this.#originals.clear();
    for (const [file, text] of applyMarkers(this.path, markers)) {
      this.#originals.set(file, this.#read(file));
      writeFileSync(join(this.path, file), text);
    }
    await this.#rebuild("native/", markers, () => this.#buildHelper());
    if (!withBundles) return;
    await this.#rebuild("src/", markers, async () => (await import(`${this.path}/scripts/build/bundles.mjs`)).bundle());
  }

  async #rebuild(directory, markers, build) {
    const state = JSON.stringify(markers.filter(({ file }) => file.startsWith(directory)));
    if (this.#built[directory] === state) return;
    delete this.#built[directory];
    await build();
    this.#built[directory] = state;
  }

  async #buildHelper() {
    const compiler = (args) => execa(process.env.CC ?? "cc", args, { cwd: this.path });
    const sources = nativeSources(this.path);
    const headers = sources.headers.map((file) => this.#read(file));
    const helper = join(this.path, "dist/native", process.arch, "runcage-helper");
    for (const directory of [join(helper, ".."), join(this.path, "build")]) mkdirSync(directory, { recursive: true });
    const objects = [];
    for (const file of sources.helper) {
      const object = join(this.path, "build", `${digest([...headers, this.#read(file)].join("\0"))}.o`);
      if (!existsSync(object)) await compiler([...COMPILE, file, "-o", object]);
      objects.push(object);
    }
    await compiler(["-static", "-pthread", ...objects, "-o", helper]);
    const preload = join(helper, "../runcage-preload.so");
    await compiler([...C_FLAGS, ...PRELOAD_FLAGS, "-w", ...sources.preload, "-o", preload]);
    for (const file of [helper, preload]) writeFileSync(`${file}.sha256`, digest(readFileSync(file)));
  }

  #read(file) {
    return readFileSync(join(this.path, file), "utf8");
  }
}

function digest(data) {
  return createHash("sha256").update(data).digest("hex");
}
