import { readFileSync } from "node:fs";
import { homeFilePath } from "../../../core/installation.js";
import type { RunHome } from "../../../core/run/home/home.js";

const MAVEN_SETTINGS = ".m2/settings.xml";

/** Adds the profile by which Maven 3.8 finds what the user has downloaded. Maven takes a single file of the user's. */
export async function addDownloadsToMaven(home: RunHome): Promise<void> {
  const ours = readFileSync(homeFilePath("maven-settings.xml"), "utf8");
  const users = home.textOf(MAVEN_SETTINGS);
  const firstLine = ours.slice(0, ours.indexOf("\n"));
  if (!users) return home.file(MAVEN_SETTINGS, ours, ({ present }) => (present.startsWith(firstLine) ? ours : present));

  const { childOf, parseXml, printXml } = await import("../formats/xml.js");
  const [document, source] = [parseXml(users), parseXml(ours)];
  const top = document.documentElement;
  const [profile] = source.getElementsByTagName("profile");
  const [repository] = source.getElementsByTagName("repository");
  if (!top || !profile || !repository) return;
  const profiles = childOf(top, "profiles") ?? top.appendChild(document.createElementNS(top.namespaceURI, "profiles"));
  profiles.appendChild(document.importNode(profile, true));
  // A mirror of every repository would be asked in place of that one too.
  for (const mirrored of document.getElementsByTagName("mirrorOf")) {
    const all = mirrored.textContent ?? "";
    if (all.split(",").includes("*")) mirrored.textContent = `${all},!${childOf(repository, "id")?.textContent}`;
  }
  home.file(MAVEN_SETTINGS, printXml(document));
}
