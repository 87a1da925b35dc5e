import { expect, test } from "vitest";
import { project } from "../../guard/support.js";

test("no run writes what an agent's settings link to, even if that is missing or executable", async () => {
  const { sh } = await project(`mkdir -p dots ~/.claude ~/.codex; touch dots/config.toml dots/status.sh; chmod +x dots/*
    ln -s $PWD/dots/settings.json $PWD/dots/status.sh ~/.claude; ln -s $PWD/dots/config.toml ~/.codex`);
  const { stdout } = await sh(
    "cd dots; for name in settings.json config.toml status.sh other; do echo x >$name && echo $name; done",
  );
  expect(stdout).toBe("status.sh\nother\n");
});

test("a link whose name is not UTF-8 protects its target too", async () => {
  const { sh } = await project(`mkdir -p dots ~/.config; ln -s $PWD/dots/rc ~/.config/"$(printf 'caf\\351')"`);
  expect((await sh("cd dots; for name in rc other; do echo x >$name && echo $name; done")).stdout).toBe("other\n");
});
