import { parse, valueFromASTUntyped } from "graphql";
import { serve } from "../core/net/fixture.js";
import { SECRET } from "./home.js";

export const GH_TOKEN = `${SECRET}-github-token`;

function repositoryOf(owner, name) {
  const id = `R_${name}`;
  const url = `https://github.com/${owner}/${name}`;
  const comments = { nodes: [], totalCount: 0 };
  const both = { number: 1, title: "A title", state: "OPEN", repository: { id }, comments };
  const pullRequest = {
    ...both,
    id: `PR_${name}`,
    url: `${url}/pull/1`,
    headRefName: "agent/work",
    baseRefName: "main",
  };
  const issue = { ...both, __typename: "Issue", id: `I_${name}`, url: `${url}/issues/1` };
  return {
    ...{ id, name, url, owner: { login: owner }, defaultBranchRef: { name: "main" } },
    ...{ viewerPermission: "WRITE", hasIssuesEnabled: true },
    pullRequest: { ...pullRequest, isDraft: true, mergeStateStatus: "CLEAN" },
    pullRequests: ({ headRefName }) => ({ nodes: headRefName ? [] : [pullRequest] }),
    labels: { nodes: [{ id: "L_bug", name: "bug" }] },
    issue,
    issueOrPullRequest: issue,
  };
}

/** Picks from `value` what a query selects. What it lacks is null. */
function select(value, { selections }, context) {
  if (Array.isArray(value)) return value.map((each) => select(each, { selections }, context));
  if (value === undefined || value === null) return null;
  const parts = selections.map((selection) => {
    if (selection.kind !== "Field") {
      const fragment = selection.selectionSet ? selection : context.fragments.get(selection.name.value);
      return select(value, fragment.selectionSet, context);
    }
    const pairs = selection.arguments.map(({ name, value }) => [
      name.value,
      valueFromASTUntyped(value, context.variables),
    ]);
    const field = value[selection.name.value];
    const found = typeof field === "function" ? field(Object.fromEntries(pairs)) : field;
    const picked = selection.selectionSet ? select(found, selection.selectionSet, context) : (found ?? null);
    return { [(selection.alias ?? selection.name).value]: picked };
  });
  return Object.assign({}, ...parts);
}

/**
 * A mock of GitHub's two APIs, which wants GH_TOKEN and does whatever it is asked. Each repository has pull request 1 and
 * issue 1. `writes` has the name of each mutation, and the method and path of each other request that is no read.
 */
export async function startGitHub(options) {
  const writes = [];
  const app = repositoryOf("firm", "app");
  const nodeOf = (id) => ({ repository: { id: `R_${id.split("_")[1]}` } });
  const query = {
    viewer: { login: "dev" },
    repository: ({ owner, name }) => repositoryOf(owner, name),
    nodes: ({ ids }) => ids.map((id) => (/^(PR|I)_/.test(id) ? nodeOf(id) : null)),
  };
  const payload = { ...app, commentEdge: { node: { url: `${app.url}/pull/1#comment` } } };
  const mutation = new Proxy({}, { get: (_, name) => () => (writes.push(name), payload) });
  const server = await serve(({ method, url, headers, body }, response) => {
    const answer = (status, value, more) =>
      response.writeHead(status, { "content-type": "application/json", ...more }).end(JSON.stringify(value));
    if (url.startsWith("/download")) return answer(200, { authorization: headers.authorization ?? "none" });
    if (headers.authorization !== `token ${GH_TOKEN}`) return answer(401, { message: "Bad credentials" });
    if (url.endsWith("/logs")) return answer(302, {}, { location: "https://logs.example.test/download" });
    if (url.endsWith("/comments") && url.includes("/2/"))
      return answer(307, {}, { location: "/repos/firm/other/issues/1/comments" });
    if (!url.endsWith("/graphql")) {
      if (method !== "GET") writes.push(`${method} ${url}`);
      return answer(200, { url, echo: headers.authorization });
    }
    const request = JSON.parse(body);
    const { definitions } = parse(request.query);
    const fragments = new Map(definitions.map((each) => [each.name?.value, each]));
    const { operation, selectionSet } = definitions.find(({ kind }) => kind === "OperationDefinition");
    const root = operation === "mutation" ? mutation : query;
    return answer(200, { data: select(root, selectionSet, { fragments, variables: request.variables }) });
  }, options);
  return { ...server, writes };
}
