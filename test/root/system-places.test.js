import { execa } from "execa";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLI } from "../support/cage.js";
import { makeHome, SECRET, writeFiles } from "../support/home.js";

/** Runs a script in the cage, with `files` laid over one of the system's directories where no other process sees them. */
function withSystemFiles(directory, files, flags, script) {
  const { root, project, env } = makeHome();
  writeFiles(join(root, "layer"), files);
  writeFiles(project, { "jobs/nightly": "" });
  const mount = 'mount -t overlay -o "lowerdir=$0:$1" none "$1" && shift && exec "$@"';
  const command = [process.execPath, CLI, "run", "--scope", "off", ...flags, "--", "sh", "-c", script];
  const options = { cwd: project, env, extendEnv: false, reject: false };
  return execa("unshare", ["--mount", "sh", "-c", mount, join(root, "layer"), directory, ...command], options);
}

test("a container's secrets stay closed in a directory that is readable", async () => {
  const files = { "secrets/database": SECRET, "credentials/unit/database": SECRET, "app/notes": "open" };
  const script = "cat /run/app/notes /run/secrets/database /run/credentials/unit/database";
  const { stdout, stderr } = await withSystemFiles("/run", files, ["--read", "/run"], script);
  expect(stdout, "what was read in /run").toBe("open");
  expect(stderr).toContain("/run/secrets/database (system-secret)");
});

test("a run cannot write the script that the system's crontab program lists", async () => {
  const files = { crontab: "#!/bin/sh\necho '@daily ~/projects/app/jobs/nightly'\n" };
  const script = 'for file in jobs/nightly jobs/other; do echo x >> "$file" && echo "$file"; done';
  const { stdout } = await withSystemFiles("/usr/bin", files, [], script);
  expect(stdout, "the files that were written").toBe("jobs/other");
});

test("a job's % ends its command, and what a job only reads or writes to stays writable", async () => {
  const jobs = [
    "@daily sh ~/projects/app/jobs/nightly%input",
    "@daily date +\\%F > /tmp/log && sh ~/projects/app/jobs/dated",
    "@daily tar czf /tmp/backup.tgz ~/projects/app/src",
  ];
  const files = { crontab: `#!/bin/sh\ncat <<'END'\n${jobs.join("\n")}\nEND\n` };
  const script =
    'for file in jobs/nightly jobs/dated src/main.c; do echo x >> "$file" && echo "$file"; done; mktemp -p /tmp';
  const { stdout } = await withSystemFiles("/usr/bin", files, [], script);
  expect(stdout, "the files that were written").toMatch(/^src\/main\.c\n\/tmp\/\S+$/);
});
