import { appendFileSync, chmodSync } from "node:fs";
import { expect, test } from "vitest";
import { expectAccess, furnish, pathIn, warningOf } from "../../../support/access.js";
import { cageIn } from "../../../support/cage.js";
import { makeHome } from "../../../support/home.js";

const MEBIBYTE = `#${"-".repeat(1022)}\n`.repeat(1024);
const UNITS = "~/.config/systemd/user";
const hooksIn = (directory) => `[core]\nhooksPath = ${directory}\n`;
const service = (job) => `[Service]\nExecStart=%h/projects/app/${job}\n`;

function homeWith(files, gitConfig = "") {
  const place = furnish(makeHome(), { files });
  appendFileSync(pathIn(place, ".git/config"), gitConfig);
  return place;
}

test("a comment or a value that ends in a backslash hides no line below it", async () => {
  const files = {
    "~/.bashrc": "# export A=b \\\n. ~/projects/app/src/sourced\ncat <<END\n. ~/projects/app/src/quoted\nEND\n",
    [`${UNITS}/a.service`]: "[Service]\n# was \\\nExecStart=%h/projects/app/src/job\n",
  };
  const config = "[core]\n# was C:\\hooks\\\nhooksPath = one\neditor = C:\\\\\nhooksPath = two\n";
  await expectAccess(await cageIn(homeWith(files, config)), {
    reserved: ["src/sourced", "src/job", "one/pre-push", "two/pre-push"],
    creatable: ["src/quoted", "three/pre-push"],
  });
});

test("the system's git config and that in the environment count like the user's", async () => {
  const place = homeWith({ "etc/system": hooksIn("system"), "etc/included": hooksIn("included") });
  const env = {
    GIT_CONFIG_SYSTEM: pathIn(place, "etc/system"),
    GIT_CONFIG_COUNT: "2",
    GIT_CONFIG_KEY_0: "Core.HooksPath",
    GIT_CONFIG_VALUE_0: "variable",
    GIT_CONFIG_KEY_1: "include.path",
    GIT_CONFIG_VALUE_1: pathIn(place, "etc/included"),
  };
  await expectAccess(await cageIn(place, {}, { env }), {
    readOnly: ["etc/system", "etc/included"],
    reserved: ["system/pre-push", "variable/pre-push", "included/pre-push"],
    creatable: ["etc/other"],
  });
  await expectAccess(await cageIn(place, {}, { env: { ...env, GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_COUNT: "0" } }), {
    creatable: ["system/pre-push", "variable/pre-push"],
  });
});

test("a start-up file, a unit and a git config of over a mebibyte are read to their end", async () => {
  const files = {
    "~/.bashrc": `${MEBIBYTE}. ~/projects/app/src/sourced\n`,
    [`${UNITS}/a.service`]: MEBIBYTE + service("src/job"),
  };
  const result = await expectAccess(await cageIn(homeWith(files, MEBIBYTE + hooksIn("hooks"))), {
    reserved: ["src/sourced", "src/job", "hooks/pre-push"],
    creatable: ["src/other"],
  });
  expect(warningOf(result, "STARTUP_UNREAD")).toBe("no STARTUP_UNREAD warning");
});

const unreadIn = ({ warnings }) =>
  warnings.flatMap(({ code, message }) => (code === "STARTUP_UNREAD" ? message : [])).join("\n");

test("of a file past the size limit the start is read, and the rest is a warning", async () => {
  const bloat = MEBIBYTE.repeat(4);
  const files = {
    "~/.bashrc": `. ~/projects/app/src/sourced\n${bloat}`,
    "~/.gitconfig": hooksIn("users") + bloat,
    [`${UNITS}/a.service`]: service("src/job") + bloat,
  };
  const result = await expectAccess(await cageIn(homeWith(files, hooksIn("hooks") + bloat)), {
    reserved: ["src/sourced", "src/job", "hooks/pre-push", "users/pre-push"],
    creatable: ["src/other"],
  });
  for (const name of [".bashrc", ".gitconfig", "a.service", ".git/config"]) {
    expect(unreadIn(result), `no warning of ${name}`).toMatch(new RegExp(`${name} is over 4 MiB.*protect`));
  }
});

test("a file that cannot be opened, is nested or is included too deeply is a warning", async () => {
  const chain = Array.from({ length: 12 }, (_, at) => [`etc/${at}`, `[include]\npath = ${at + 1}\n`]);
  const files = { ...Object.fromEntries(chain), "~/.zshrc": "${".repeat(50_000), [`${UNITS}/a.service`]: service("a") };
  const place = homeWith(files, `[include]\npath = ../etc/0\n${hooksIn("hooks")}`);
  for (const name of ["~/.bashrc", `${UNITS}/a.service`]) chmodSync(pathIn(place, name), 0);
  const result = await expectAccess(await cageIn(place), {
    readOnly: ["etc/10"],
    reserved: ["hooks/pre-push"],
    writable: ["README"],
  });
  for (const text of [".bashrc cannot be opened", "a.service cannot be", ".zshrc is too", "etc/10 is included over"]) {
    expect(unreadIn(result), `no warning that ${text}`).toContain(text);
  }
});

test("a job protects what it runs, and not what it backs up, cleans or writes to", async () => {
  const files = {
    [`${UNITS}/a.service`]: `[Service]
      WorkingDirectory=%h/projects/app
      ExecStart=/bin/tar czf /tmp/app.tgz src/ README
      ExecStart=/usr/bin/flock /tmp/lock sh -c 'cd services && nice ./job > log; find /tmp api -delete'`,
    [`${UNITS}/a.service.d/more.conf`]: "[Service]\nExecStop=/bin/sh stop.sh\n",
  };
  const caged = await cageIn(homeWith(files));
  await expectAccess(caged, {
    reserved: ["services/job", "stop.sh"],
    writable: ["src/main.c", "README", "services/api/README"],
    creatable: ["services/log"],
  });
  expect(await caged.sh("rm $(mktemp -p /tmp)")).toMatchObject({ exitCode: 0, stderr: "" });
});
