import { shellWord } from "../../base/shell-word.js";
import type { Remote } from "../../config/git-url.js";
import type { ExplainedDenial, Remedy } from "../../contract/report.js";
import type { Site } from "../site.js";
import { isReachedAt, unlistedRemotes } from "./remotes.js";

const CONNECTION_RULES = ["host-not-allowed", "private-address", "local-service", "network"];
const MOST_OFFERED = 3;
const OFFER = "git can fetch with your own login, which stays outside, and push what --push names.";

/**
 * Adds `--git` to the remedy of each refusal that may be a remote's. A run can change the remotes, so the flag is only
 * offered, and the person who passes it has read the URL.
 */
export function withGitOffers(denials: ExplainedDenial[], site: Site): ExplainedDenial[] {
  const mayBeGit = (denial: ExplainedDenial): boolean => isOfKey(denial) || CONNECTION_RULES.includes(denial.rule);
  if (!denials.some(mayBeGit)) return denials;
  const remotes = unlistedRemotes(site.afresh());
  return denials.map((denial) => (mayBeGit(denial) ? { ...denial, remedy: remedyFor(denial, remotes) } : denial));
}

function remedyFor(denial: ExplainedDenial, remotes: Remote[]): Remedy {
  const { target, remedy } = denial;
  const isKey = isOfKey(denial);
  const meant = remotes.filter((each) =>
    isKey ? each.transport === "ssh" : isReachedAt(each, target.replace(/ .*/, "")),
  );
  const [first] = meant;
  if (!first) return remedy;
  const urls = [...new Set(meant.map(({ url }) => url))].slice(0, MOST_OFFERED);
  const flags = urls.map((url) => `--git ${shellWord(url)}`).join(" or ");
  // ssh has no key in the cage, so the host alone would not help. A web server may be wanted for more than git.
  if (first.transport === "ssh" && !isKey)
    return {
      text: `That is the server of a git remote. With --git, ${OFFER} Allow it with ${flags}`,
      flags: ["--git", first.url],
    };
  return { ...remedy, text: `If this was for a remote, pass ${flags}. Then ${OFFER} Otherwise: ${remedy.text}` };
}

/** Where the host can be reached, ssh gets as far as looking for a key. */
function isOfKey({ rule, target, harmless }: ExplainedDenial): boolean {
  return rule === "credential" && !harmless && /\/\.ssh\/[^/]+$/.test(target);
}
