import { describe, expect, test } from "vitest";
import { CONDA_TOOLS, IS_ISOLATED } from "../../../support/agent-clis.js";
import { writeFiles } from "../../../support/home.js";
import { fromConda, PATIENCE_MS, projectUsing } from "./support.js";

describe.runIf(IS_ISOLATED)("inside and outside in turn", { timeout: PATIENCE_MS }, () => {
  test("mise has the user's trust, and what a run trusts does not count outside", async () => {
    const { home, env, outside, inside } = projectUsing(fromConda("mise"), {
      "mise.toml": '[tools]\njq = "1.7.1"\n[env]\nSTAGE = "dev"\n[tasks.show]\nrun = "jq"\n',
    });
    writeFiles(home, {
      ".config/mise/config.toml": "[settings]\noffline = true\n",
      ".local/share/mise/installs/jq/1.7.1/jq": '#!/bin/sh\necho "pinned $STAGE"\n',
    });
    env.PATH = `${home}/.local/share/mise/shims:${env.PATH}`;
    expect(await inside("mise env 2>&1 || true")).toContain("not trusted");
    await outside("mise trust; mise reshim");
    expect(await inside("jq; mise run show")).toBe("pinned dev\npinned dev\n");
    expect(await outside("jq; mise trust --untrust")).toBe("pinned dev\n");
    expect(await inside("mise env 2>&1 || true; mise trust; jq")).toMatch(/not trusted[^]*pinned dev/);
    expect(await outside("mise env 2>&1 || true")).toContain("not trusted");
  });

  test("Go, laid out as in its tarball and put on PATH, builds without GOROOT", async () => {
    const { env, outside, inside } = projectUsing(
      {},
      { "go.mod": "module app\ngo 1.21\n", "app.go": 'package app\nimport "unicode/utf8"\nvar Len = utf8.RuneLen\n' },
    );
    env.PATH = `${CONDA_TOOLS}/go/bin:${env.PATH}`;
    const build = "go telemetry off; go build -v 2>&1";
    for (const side of [inside, outside]) expect(await side(build)).toMatch(/^unicode\/utf8\napp$/m);
  });

  test("Ruby finds the user's gems, and installs others into the run's HOME", async () => {
    const { root, project, home, env, outside, inside } = projectUsing(fromConda("ruby", "gem", "bundle"), {
      Gemfile: 'gem "one"\ngem "two"\n',
    });
    for (const name of ["one", "two", "three"]) {
      writeFiles(`${root}/${name}`, {
        [`lib/${name}.rb`]: `puts "${name}"`,
        [`bin/${name}`]: `require "${name}"`,
        "a.gemspec": `Gem::Specification.new("${name}", "1") { _1.summary = _1.author = "x"; _1.files = Dir["lib/*"]; _1.executable = "${name}" }`,
      });
      await outside(`cd ${root}/${name}; gem build a.gemspec -o ${project}/${name}.gem`);
    }
    await outside("gem install --local --user-install one.gem");
    const installs = "gem install --local three.gem >&2; ruby -r one -r three -e 0";
    expect(await inside(installs)).toBe("one\nthree\n");
    env.GEM_HOME = `${home}/gems`;
    await outside("gem install --local --install-dir $GEM_HOME two.gem; bundle install --local");
    const bundled = "bundle install --local >&2; bundle exec ruby -r one -e 0; bundle exec two";
    expect(await inside(bundled)).toBe("one\ntwo\n");
    expect(await outside(`${bundled}; ! gem list --installed three`)).toBe("one\ntwo\nfalse\n");
  });

  test(".NET builds from the user's packages, though the user has /tmp/.dotnet", async () => {
    const projectFile = (more) =>
      `<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework>${more}</Project>`;
    const { root, env, outside, inside } = projectUsing(
      {},
      {
        "app.csproj": projectFile(
          '<OutputType>Exe</OutputType></PropertyGroup><ItemGroup><PackageReference Include="Word" Version="1.0.0" /></ItemGroup>',
        ),
        "Program.cs": "System.Console.WriteLine(Word.Text);",
        "nuget.config": "<configuration><packageSources><clear /></packageSources></configuration>",
      },
      { DOTNET_ROOT: `${CONDA_TOOLS}/lib/dotnet`, DOTNET_NOLOGO: "1", DOTNET_CLI_TELEMETRY_OPTOUT: "1" },
    );
    env.PATH = `${env.DOTNET_ROOT}:${CONDA_TOOLS}/bin:${env.PATH}`;
    writeFiles(root, {
      "word/Word.csproj": projectFile("</PropertyGroup>"),
      "word/Word.cs": 'public class Word { public const string Text = "word"; }',
    });
    const alone = "--disable-build-servers";
    await outside(`dotnet pack ${alone} ${root}/word -o ${root}/feed --source ${root}/word
      dotnet restore ${alone} --source ${root}/feed; rm -r ${root}/feed; test -d /tmp/.dotnet`);
    expect(await inside("dotnet run")).toMatch(/^word$/m);
    expect(await outside(`dotnet run ${alone}`)).toMatch(/^word$/m);
  });

  test("sccache starts a server of the run's own, and the user's compiles nothing for it", async () => {
    const { root, env, outside, inside } = projectUsing(fromConda("sccache"));
    const requests = "sccache --show-stats | awk '/^Compile requests  / { print $3 }'";
    const compile = `sccache cc -c src/main.c -o main.o; ${requests}`;
    env.SCCACHE_DIR = `${root}/users-cache`;
    try {
      expect(await outside(compile)).toBe("1\n");
      expect(await inside(`${compile}; ${compile}`)).toBe("1\n2\n");
      expect(await inside(`unset SCCACHE_SERVER_UDS; timeout 3 ${compile.split(";")[0]} || echo refused`)).toBe(
        "refused\n",
      );
      expect(await outside(`${requests}; ${compile}`)).toBe("1\n2\n");
    } finally {
      await outside("sccache --stop-server");
    }
  });
});
