import { from, expandHome, nameOf, parentOf } from "../../base/paths.js";
import { wildcardPattern } from "../../base/wildcards.js";
import { commandUses } from "../readers/jobs.js";
import { MAKEFILES } from "../readers/program-kinds.js";
import { countsWith, type Use } from "../readers/programs.js";
import type { Site } from "../site.js";
import { packageTreeAround } from "../package-trees.js";
import type { GitSetting } from "../../git/config-tree.js";
import type { StartupPath } from "./repositories.js";

/** The settings whose value is a command. `*` stands for any text. */
const COMMANDS = wildcardPattern(
  `core.editor core.pager core.sshcommand core.askpass core.gitproxy core.fsmonitor core.alternaterefscommand
  filter.*.clean filter.*.smudge filter.*.process diff.external diff.*.command diff.*.textconv merge.*.driver
  difftool.*.cmd difftool.*.path mergetool.*.cmd mergetool.*.path guitool.*.cmd browser.*.cmd browser.*.path man.*.cmd
  man.*.path sequence.editor pager.* interactive.difffilter gpg.program gpg.*.program gpg.ssh.defaultkeycommand
  credential.helper credential.*.helper trailer.*.cmd trailer.*.command remote.*.uploadpack remote.*.receivepack
  uploadpack.packobjectshook gc.recentobjectshook hook.*.command tar.*.command imap.tunnel instaweb.httpd
  sendemail.*cmd sendemail.*smtpserver lfs.customtransfer.*.path lfs.extension.*.clean lfs.extension.*.smudge`.split(
    /\s+/,
  ),
);
/** These are commands only after a `!`. */
const COMMANDS_AFTER_BANG = wildcardPattern(["alias.*", "submodule.*.update"]);
const URLS = wildcardPattern(["remote.*.url", "remote.*.pushurl", "submodule.*.url"]);

/** The files in writable trees that these settings have git run. git starts them in `directory`, the checkout's top. */
export function programsNamedBy(site: Site, settings: GitSetting[], directory: string): StartupPath[] {
  const environment = { HOME: site.settings.homeRoot, PWD: directory, GIT_WORK_TREE: directory };
  const uses = settings.flatMap((setting): Use[] => {
    const asPath = from(directory, expandHome(setting.value, environment.HOME));
    if (setting.key === "init.templatedir") return [{ path: `${asPath}/config` }, { path: `${asPath}/hooks` }];
    const command = commandIn(setting);
    if (!command) return [];
    // Some settings, such as gpg.program, are a path that no shell reads, spaces and all.
    const whole: Use[] = setting.value.includes("/") ? [{ path: asPath, only: "file" }] : [];
    // probe git-programs-protected: []
    const named: Use[] = commandUses(command, directory, environment).uses;
    return [...whole, ...named];
  });
  const paths = uses.flatMap((use) => startupPathFor(site, use));
  return paths.map((path) => ({ ...path, startsIn: directory }));
}

export function commandIn({ key, value }: Pick<GitSetting, "key" | "value">): string | undefined {
  if (COMMANDS.test(key)) return value.replace(/^!/, "");
  if (COMMANDS_AFTER_BANG.test(key) && value.startsWith("!")) return value.slice(1);
  return URLS.test(key) && value.startsWith("ext::") ? value.slice("ext::".length) : undefined;
}

/** None if no run can change that path, or if it is not what the use needs. */
export function startupPathFor(site: Site, use: Use): StartupPath[] {
  const path = /[*?]/.test(nameOf(use.path)) ? parentOf(use.path) : use.path;
  const { real, stats, links } = site.disk.trace(path);
  const reachable = [real, ...links.map((link) => link.path)].some((each) => site.isWritableByRuns(each));
  if (!reachable || site.holdsTree(real)) return [];
  if (!countsWith(use, stats)) return [];
  // Installing packages and working on the build have to go on.
  const isDependency = packageTreeAround(site, path) !== undefined;
  const watched = isDependency || MAKEFILES.includes(nameOf(path)) || stats?.isDirectory() === true;
  return [{ path, rule: "git-program", locked: false, watched }];
}
