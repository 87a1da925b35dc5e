import { describe, expect, test } from "vitest";
import { IS_ISOLATED } from "../../../support/agent-clis.js";
import { writeFiles } from "../../../support/home.js";
import { PATIENCE_MS, projectWith, serveFiles } from "./support.js";

describe.runIf(IS_ISOLATED)("beside a .env", { timeout: PATIENCE_MS }, () => {
  test("Go builds from the user's modules with the network closed, and downloads newer ones into its HOME", async () => {
    const { root, outside, inside, env } = projectWith({
      "go.mod": "module app\ngo 1.19\n",
      "main.go": 'package main\nimport "example.test/word"\nfunc main() { println(word.Word) }\n',
    });
    const publish = (version) => {
      const [source, served] = [`example.test/word@${version}`, `proxy/example.test/word/@v`];
      writeFiles(root, {
        [`${source}/word.go`]: `package word\nconst Word = "${version}"\n`,
        [`${served}/list`]: `${version}\n`,
        [`${served}/${version}.mod`]: "module example.test/word\n",
        [`${served}/${version}.info`]: JSON.stringify({ Version: version }),
      });
      const zip = `import zipfile; zipfile.ZipFile("${served}/${version}.zip", "w").write("${source}/word.go")`;
      return outside(`cd ${root}; python3 -c '${zip}'`);
    };
    const { host } = await serveFiles(`${root}/proxy`);
    Object.assign(env, { GOPROXY: `http://${host}`, GOSUMDB: "off" });
    await publish("v1.0.0");
    await outside("go get example.test/word");
    const passed = { pass: ["GOPROXY", "GOSUMDB"] };
    expect(await inside("go run . 2>&1", { env: passed })).toMatch(/^v1\.0\.0$/m);

    await publish("v1.1.0");
    const upgrade = "go get example.test/word@latest; go run . 2>&1";
    expect(await inside(upgrade, { env: passed, network: { allow: [host] } })).toMatch(/^v1\.1\.0$/m);
    expect(await outside("ls ~/go/pkg/mod/cache/download/example.test/word/@v")).not.toContain("v1.1.0");
  });

  test("Cargo builds from the user's crates offline, and downloads newer ones into its HOME", async () => {
    const { root, project, outside, inside } = projectWith({
      "Cargo.toml":
        '[package]\nname = "app"\nversion = "0.1.0"\n[dependencies]\nword = { version = "1", registry = "firm" }\n',
      "src/main.rs": 'fn main() { println!("{}", word::WORD); }\n',
    });
    const { host } = await serveFiles(`${root}/crates`);
    writeFiles(project, { ".cargo/config.toml": `[registries.firm]\nindex = "file://${root}/index"\n` });
    writeFiles(root, {
      "index/config.json": JSON.stringify({ dl: `http://${host}/{crate}-{version}.crate` }),
      "index/wo/rd/": "",
      "crates/": "",
    });
    const publish = (version) => {
      writeFiles(root, {
        [`word-${version}/Cargo.toml`]: `[package]\nname = "word"\nversion = "${version}"\n`,
        [`word-${version}/src/lib.rs`]: `pub const WORD: &str = "${version}";\n`,
      });
      const entry = JSON.stringify({ name: "word", vers: version, deps: [], cksum: "%.64s", features: {} });
      return outside(`cd ${root}; tar czf crates/word-${version}.crate word-${version}; cd index
        printf '${entry}\\n' "$(sha256sum ../crates/word-${version}.crate)" >>wo/rd/word
        git init -q; git add -A; git commit -qm ${version}`);
    };
    await publish("1.0.0");
    await outside("cargo fetch");
    expect(await inside("cargo run -q --offline")).toBe("1.0.0\n");

    await publish("1.1.0");
    const online = { read: [`${root}/index`], network: { allow: [host] } };
    expect(await inside("cargo update -q; cargo run -q", online)).toBe("1.1.0\n");
    expect(await outside("ls ~/.cargo/registry/cache/*")).toBe("word-1.0.0.crate\n");
  });
});
