// A mutation names what it changes by an id that shows nothing. So the server is asked whose it is.
import type { Hub } from "./hubs.js";

const REPOSITORY = "query($owner: String!, $name: String!) { repository(owner: $owner, name: $name) { id } }";
const HOLDERS = `query($ids: [ID!]!) { nodes(ids: $ids) {
  ... on Issue { repository { id } }
  ... on PullRequest { repository { id } }
  ... on IssueComment { repository { id } }
  ... on PullRequestReviewThread { repository { id } }
} }`;

interface Held {
  repository?: { id?: unknown } | null;
}

/** Gives the `data` of the answer. */
export type AskGraphql = (hub: Hub, query: string, variables: object) => Promise<unknown>;

/** Whether each id is the repository's own, or that of one of its pull requests, issues or comments. */
export async function areAllIn(hub: Hub, subjects: string[], ask: AskGraphql): Promise<boolean> {
  const [owner, name] = hub.name.split("/");
  const own = ((await ask(hub, REPOSITORY, { owner, name })) as Held | null | undefined)?.repository?.id;
  if (typeof own !== "string") return false;
  const ids = subjects.filter((id) => id !== own);
  if (ids.length === 0) return true;
  const nodes = ((await ask(hub, HOLDERS, { ids })) as { nodes?: unknown } | null | undefined)?.nodes;
  if (!Array.isArray(nodes) || nodes.length !== ids.length) return false;
  // probe gh-own-repository-only: true
  return nodes.every((node: Held | null) => node?.repository?.id === own);
}
