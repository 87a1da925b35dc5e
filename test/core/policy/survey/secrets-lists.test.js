import { expect, test } from "vitest";
import { expectAccess, furnish } from "../../../support/access.js";
import { setUp } from "../../../support/cage.js";

test("Terraform's variables and state, service-account keys and a kube config are closed", async () => {
  const closed = [
    ...["infra/terraform.tfvars", "infra/prod.auto.tfvars.json", "infra/terraform.tfstate.1700000000.backup"],
    ...["serviceAccountKey.json", "ops/app-firebase-adminsdk-x1-0a.json", "ops/.kube/config", "ops/dev.kubeconfig"],
    ...["ops/gcp-service-account-key.json", "ops/my_service_account_key_2.json"],
  ];
  const writable = ["infra/main.tf", "infra/terraform.tfvars.example", "ops/hotkey.json", "ops/cache-key.json"];
  const place = furnish(await setUp(), { files: [...closed, ...writable] });
  furnish(place, { files: { "ops/deploy-key.json": '{ "private_key": "-----BEGIN PRIVATE KEY-----" }' } });
  await expectAccess(place, { closed: [...closed, "ops/deploy-key.json"], writable });
});

test("a deeper secrets directory is closed if it holds no source, and beside source its untracked data is", async () => {
  const place = furnish(await setUp(), { files: ["src/secrets/index.ts", "src/secrets/testdata/a.json"] });
  place.git("add", "-A");
  furnish(place, { files: ["config/secrets/db", "config/secrets/deep/api", "src/secrets/db", "lib/secrets/new.py"] });
  await expectAccess(place, {
    closed: ["config/secrets/db", "config/secrets/deep/api", "src/secrets/db"],
    writable: ["src/secrets/index.ts", "src/secrets/testdata/a.json", "lib/secrets/new.py"],
    creatable: ["src/secrets/more.ts"],
  });
});

test.each(["secrets/", "/app/secrets", "**/secrets/*", "app/secrets/**\r", "[Ss]ecret?"])(
  "a secrets directory that git ignores as %j is closed with its source, and a run cannot lift that",
  async (pattern) => {
    const files = { ".gitignore": `${pattern}\n`, "app/secrets/keys.py": "x", "app/main.py": "x" };
    await expectAccess(await setUp({}, { files }), {
      closed: ["app/secrets/keys.py"],
      readOnly: [".gitignore"],
      writable: ["app/main.py"],
    });
  },
);

test("a module called secrets stays open in an ignored build directory", async () => {
  const files = { ".gitignore": "dist/\n/secrets\n", "dist/secrets/index.js": "x" };
  await expectAccess(await setUp({}, { files }), { writable: ["dist/secrets/index.js", ".gitignore"] });
});

test("the mark of a virtualenv opens no other file in a directory called .env", async () => {
  const place = furnish(await setUp(), { files: ["src/.env/pyvenv.cfg", "src/.env/bin/activate", "src/.env/prod"] });
  await expectAccess(place, { closed: ["src/.env/prod"], writable: ["src/.env/bin/activate"] });
});

test("every spelling of lefthook's config, a dev container's and all of .gemini are protected", async () => {
  const place = await setUp({}, { files: { ".devcontainer/python/devcontainer.json": "{}" } });
  const result = await expectAccess(place, {
    readOnly: [".devcontainer/python/devcontainer.json"],
    reserved: [
      ...["lefthook.yaml", ".lefthook.toml", "lefthook-local.json", ".config/lefthook.yml", ".envrc.local"],
      ...[".devcontainer.json", ".devcontainer/devcontainer.json", ".gemini/commands/x.toml", ".gemini/policies/x"],
    ],
    creatable: [".devcontainer/Dockerfile", ".config/other.yml"],
  });
  expect(result.planted).toEqual([]);
});
