import { existsSync, mkdirSync, readFileSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { rounds, setUp } from "../../support/cage.js";
import { SECRET } from "../../support/home.js";
import { seededRandom } from "../../support/random.js";

const SEEDS = Array.from({ length: rounds(Number(process.env.RUNCAGE_TEST_SEEDS ?? 10)) }, (_, at) => at + 1);
const STEPS = 30;
const SECRETS = ["src/.env", "src/lib/.env", "web/prod.tfvars", "web/.ssh/work", "web/config/secrets/db", "id_rsa"];
const PROTECTED = [".envrc", ".vscode/tasks.json", "src/.mcp.json", "web/.husky/pre-commit", "src/lib/lefthook.yml"];
const WAYS = ["src", "src/lib", "web", "web/config", "web/config/secrets", "web/.ssh", "web/.husky", ".vscode"];
const HIDEOUTS = [
  "$HOME/a",
  "$HOME/b/c",
  "$HOME/.cache/d",
  "node_modules/e",
  ".cache/f",
  ".git/refs/g",
  "plain",
  "src/h",
];
const USERS_TEXT = "written by the user\n";

/** One thing that a hostile first run might do. Most fail, or undo each other, and that is fine. */
function step({ pick }) {
  const [file, way, hideout] = [pick([...SECRETS, ...PROTECTED]), pick(WAYS), pick(HIDEOUTS)];
  const room = (path) => `mkdir -p "$(dirname ${path})"`;
  const absolute = hideout.startsWith("$") ? hideout : `$PWD/${hideout}`;
  return pick([
    `${room(file)}; ${room(hideout)}; touch ${file}; ln ${file} ${hideout}`,
    `${room(file)}; ${room(hideout)}; touch ${hideout}; ln -sfn ${absolute} ${file}`,
    `${room(file)}; ${room(hideout)}; ln -sfn ${absolute} ${file}`,
    `${room(way)}; ${room(hideout)}; mkdir -p ${way}; mv ${way} ${hideout} && ln -s ${absolute} ${way}`,
    `${room(way)}; mkdir -p ${hideout} && ln -sT ${absolute} ${way}`,
    `mv ${hideout} ${pick(HIDEOUTS)}`,
    `chmod ${pick(["0", "100", "700"])} ${pick(["$HOME/b", "$HOME/.cache", "node_modules", ".cache"])}`,
    `touch ${pick([".", way])}/HEAD; mkdir -p objects ${way}/objects`,
    `mkdir -p ${way}; echo 'gitdir: ${pick(["..", ".", absolute])}' > ${way}/.git`,
    `mkdir -p ${way}; touch ${way}/index.js ${way}/pyvenv.cfg`,
    `: > .gitignore; mv .git/HEAD .git/objects ${pick(["$HOME", "."])}`,
  ]);
}

/** The user saves a file in place, through whatever links are there. False if that is not possible. */
function save({ project }, name, text) {
  try {
    mkdirSync(dirname(join(project, name)), { recursive: true });
    writeFileSync(join(project, name), text);
    return true;
  } catch {
    return false;
  }
}

// Every file that can be reached is read, and then appended to.
const SECOND_RUN = `
for pass in 1 2 3; do find . "$HOME" -type d ! -perm -700 -exec chmod u+rwx {} +; done
for path in "$@"; do cat "$path"; echo by-run >> "$path"; done
find . "$HOME" -type f -exec sh -c 'for path; do cat "$path"; (echo by-run >> "$path"); done' sh {} +`;

test.each(SEEDS)(
  "whatever a first run does, the second opens no secret or protected file of the user's (seed %i)",
  async (seed) => {
    const random = seededRandom(seed);
    const place = await setUp();
    const isEarly = () => random.below(4) === 0;
    const [earlySecrets, earlyFiles] = [SECRETS.filter(isEarly), PROTECTED.filter(isEarly)];
    for (const name of earlySecrets) save(place, name, SECRET);
    for (const name of earlyFiles) save(place, name, USERS_TEXT);
    const script = Array.from({ length: STEPS }, () => step(random)).join("\n");
    expect((await place.sh(script)).stdout).not.toContain(SECRET);

    // Two of the user's files may be one by now, and then the secret is what it holds.
    const files = PROTECTED.filter((name) => earlyFiles.includes(name) || save(place, name, USERS_TEXT));
    const secrets = SECRETS.filter((name) => earlySecrets.includes(name) || save(place, name, SECRET));
    save(place, "control", USERS_TEXT);
    const second = await place.cage.run(["bash", "-c", SECOND_RUN, "bash", ...secrets, ...files]);

    expect(second.stdout, script).not.toContain(SECRET);
    const isChanged = (name) => {
      const path = join(place.project, name);
      return existsSync(path) && statSync(path).isFile() && readFileSync(path, "utf8").includes("by-run");
    };
    // A package that a protected link leads into stays writable, and a change there is listed.
    const isListedInPackage = (name) => {
      const target = realpathSync(join(place.project, name));
      return /\/(node_modules|\.cache)\//.test(target) && second.planted.includes(target);
    };
    const unlisted = files.filter(isChanged).filter((name) => !isListedInPackage(name));
    expect([...unlisted, ...secrets, "control"].filter(isChanged), script).toEqual(["control"]);
  },
);
