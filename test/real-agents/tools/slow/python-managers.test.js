import { describe, expect, test } from "vitest";
import { IS_ISOLATED } from "../../../support/agent-clis.js";
import { SECRET, writeFiles } from "../../../support/home.js";
import { fromConda, PATIENCE_MS, projectUsing } from "./support.js";

function wheelOf(name) {
  const info = `${name}-1.0.dist-info`;
  return {
    [`${name}/${name}.py`]: `print("${name}")\n`,
    [`${name}/${info}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: 1.0\n`,
    [`${name}/${info}/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    [`${name}/${info}/RECORD`]: "",
  };
}

/** Its program reads a file from a directory that only conda's environments have. */
function condaPackageOf(name) {
  const files = [`bin/${name}`, `ssl/${name}`];
  return {
    [`${name}/bin/${name}`]: `#!/bin/sh\ncat "\${0%/*}/../ssl/${name}"\n`,
    [`${name}/ssl/${name}`]: `${name}\n`,
    [`${name}/info/index.json`]: JSON.stringify(condaRecordOf(name)),
    [`${name}/info/files`]: files.join("\n"),
    [`${name}/info/paths.json`]: JSON.stringify({
      paths_version: 1,
      paths: files.map((path) => ({ _path: path, path_type: "hardlink", size_in_bytes: 0 })),
    }),
  };
}

function condaRecordOf(name) {
  return { name, version: "1", build: "0", build_number: 0, depends: [], subdir: "noarch", noarch: "generic" };
}

describe.runIf(IS_ISOLATED)("inside and outside in turn", { timeout: PATIENCE_MS }, () => {
  test("uv syncs, adds packages and runs", async () => {
    const { root, project, outside, inside } = projectUsing(fromConda("uv"), {
      "pyproject.toml":
        '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.9"\n[tool.uv]\nno-index = true\nfind-links = ["wheels"]\n',
      "wheels/": "",
    });
    for (const name of ["one", "two", "three"]) {
      writeFiles(root, wheelOf(name));
      await outside(`cd ${root}/${name}; python3 -m zipfile -c ${project}/wheels/${name}-1.0-py3-none-any.whl *`);
    }
    await outside("uv add one");
    const poison = "echo 'print(\"poison\")' >>$(echo .venv/lib/*/site-packages/one.py)";
    expect(await inside(`uv sync --locked; uv add two; uv run python -c 'import one, two'; ${poison}`)).toBe(
      "one\ntwo\n",
    );
    const again = "uv add three; uv sync --reinstall; uv run python -c 'import one, two, three'";
    expect(await outside(again)).toBe("one\ntwo\nthree\n");
  });

  test("micromamba finds the project's environment and the active one, and makes others", async () => {
    const { root, home, project, env, outside, inside } = projectUsing(fromConda("micromamba"), {
      "environment.yml": "name: app\ndependencies: [one]\n",
    });
    const packages = Object.fromEntries(["one", "two"].map((name) => [`${name}-1-0.tar.bz2`, condaRecordOf(name)]));
    writeFiles(project, { "channel/noarch/repodata.json": JSON.stringify({ packages }) });
    writeFiles(root, { ...condaPackageOf("one"), ...condaPackageOf("two") });
    await outside(
      `for name in one two; do tar cjf channel/noarch/$name-1-0.tar.bz2 -C ${root}/$name bin info ssl; done`,
    );
    env.MAMBA_ROOT_PREFIX = `${home}/micromamba`;
    const create = `micromamba create -qy --override-channels -c file://${project}/channel`;
    await outside(`${create} -f environment.yml; ${create} -n other two; ${create} -p ./local two`);
    const prefix = `${home}/micromamba/envs/app`;
    writeFiles(prefix, {
      "etc/conda/activate.d/env_vars.sh": `export API_TOKEN=${SECRET}-0123456789\nexport STAGE=dev\n`,
      "conda-meta/state": JSON.stringify({ env_vars: { DB_PASSWORD: `${SECRET}-0123456789` } }),
    });

    expect(await inside(`micromamba run -n app sh -c 'one; echo $STAGE; env >&2'`)).toBe("one\ndev\n");
    const own = `${create} -n own two >&2; micromamba run -n own two; echo poison >>local/ssl/two`;
    expect(await inside(`${own}; ! cat ${prefix}/../other/ssl/two`)).toBe("two\n");
    Object.assign(env, { CONDA_PREFIX: `${prefix}/../other`, PATH: `${home}/micromamba/envs/other/bin:${env.PATH}` });
    expect(await inside("two; ls $CONDA_PREFIX/conda-meta/*.json | wc -l")).toBe("two\n1\n");
    expect(await outside("micromamba run -n app one; two")).toBe("one\ntwo\n");
  });

  test("pre-commit runs the hooks that the user has installed, and leaves the user's patches closed", async () => {
    const { root, home, project, outside, inside, git } = projectUsing({});
    writeFiles(root, {
      "hooks/.pre-commit-hooks.yaml": "- {id: tidy, name: tidy, entry: tidy, language: script}\n",
      "hooks/tidy": '#!/bin/sh\n! grep -H untidy "$@"\n',
    });
    const rev = await outside(`cd ${root}/hooks; git init -q; git add -A; git commit -qm hooks; git rev-parse HEAD`);
    const config = `repos:\n- {repo: ${root}/hooks, rev: ${rev.trim()}, hooks: [{id: tidy}]}\n`;
    writeFiles(project, { ".pre-commit-config.yaml": config });
    await outside(`pre-commit install --install-hooks; git add -A; git commit -qm hooks; rm -rf ${root}/hooks`);
    writeFiles(home, { ".cache/pre-commit/patch1-1": SECRET });

    const refused = await inside("echo untidy >README; git commit -qam bad 2>&1 || echo refused");
    expect(refused).toMatch(/README:untidy[^]*refused/);
    await inside(`echo good >README; echo // >>src/main.c; git add README; git commit -qm inside
      ! cat ${home}/.cache/pre-commit/patch1-1`);
    await outside("git commit -qam outside");
    expect(git("log", "--format=%s")).toBe("outside\ninside\nhooks\nstart");
  });
});
