import { once } from "node:events";
import http from "node:http";
import net from "node:net";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { GH_TOKEN, startGitHub } from "../../support/github.js";
import { makeHome, writeFiles } from "../../support/home.js";
import { areasFor } from "../policy/support.js";
import { listening, setUpProxy } from "./fixture.js";

const REPOSITORY = "/api/v3/repos/firm/app";

/** The proxy as gh reaches it. `send` gives the status and the body of the answer. */
async function setUpGh({ git = { tokenEnv: "T" }, env = { T: GH_TOKEN }, place = makeHome() } = {}) {
  const hub = await startGitHub();
  const url = `http://127.0.0.1:${hub.port}/firm/app.git`;
  const { site } = areasFor(place, { git: { url, gh: true, ...git } }, { env });
  const { proxy } = await setUpProxy([], { git: site });
  const admit = (socket) => (proxy.forges.expectGh(socket), proxy.admit(socket));
  const { port } = await listening(net.createServer(admit));
  const send = async (method, path, body, more) => {
    const bytes = typeof body === "object" ? JSON.stringify(body) : (body ?? "");
    const headers = { host: "127.0.0.1", "content-length": Buffer.byteLength(bytes), ...more };
    const [reply] = await once(
      http.request({ host: "127.0.0.1", port, method, path, headers, agent: false }).end(bytes),
      "response",
    );
    return { status: reply.statusCode, body: await text(reply) };
  };
  return { hub, proxy, send, graphql: (query, variables) => send("POST", "/api/graphql", { query, variables }) };
}

test("a read gets the token and nothing that changes its meaning, and an echo of the token is masked", async () => {
  const { send, hub } = await setUpGh();
  const overrides = { "x-http-method-override": "DELETE", authorization: "token other", accept: "text/plain" };
  const { status, body } = await send("GET", "/api/v3/repos/firm/other/pulls?state=all", { _method: "PUT" }, overrides);
  expect([status, body]).toEqual([200, expect.stringContaining("token ****")]);
  expect(hub.requests).toMatchObject([{ method: "GET", body: "", headers: { accept: "text/plain" } }]);
  expect(hub.requests[0].headers).not.toHaveProperty("x-http-method-override");
});

test("REST opens, edits and comments, and does nothing else", async () => {
  const { send, hub, proxy } = await setUpGh();
  const refused = [
    ["PUT", `${REPOSITORY}/pulls/1/merge`],
    ["POST", `${REPOSITORY}/merges`],
    ["POST", `${REPOSITORY}/pulls/1/reviews/1/events`, { event: "APPROVE" }],
    ["DELETE", `${REPOSITORY}/issues/comments/1`],
    ["PATCH", REPOSITORY],
    ["PUT", `${REPOSITORY}/contents/README`],
    ["POST", `${REPOSITORY}/actions/workflows/1/dispatches`],
    ["POST", "/api/v3/gists"],
    ["POST", "/api/v3/repos/firm/other/issues"],
    ["POST", `${REPOSITORY}-two/issues`],
    ["POST", `${REPOSITORY}/../other/issues`],
    ["POST", `${REPOSITORY}/issues/N/comments`],
    ["POST", `${REPOSITORY}/pulls/1/reviews?event=APPROVE`, { event: "COMMENT" }],
    ["POST", `${REPOSITORY}/issues`, "title=a&_method=DELETE"],
    ["POST", `${REPOSITORY}/issues`, { body: "x".repeat(2 * 1024 ** 2) }],
    ["GET", `${REPOSITORY}/pulls/1/merge?_method=PUT`],
    ["GET", "/api/graphql?query=mutation"],
    ["GET", "/api/v3/graphql?query=mutation"],
    ["GET", "/api/v3/%252e%252e/graphql"],
    ["GET", "/settings/tokens"],
    ["POST", "/api/v3/graphql", { query: "{ viewer { login } }" }],
    ["TRACE", `${REPOSITORY}/issues`],
  ];
  for (const [method, path, body] of refused)
    expect([path, (await send(method, path, body)).status]).toEqual([path, 403]);
  expect([hub.requests, [...new Set(proxy.denials().map(({ rule }) => rule))]]).toEqual([[], ["gh-not-allowed"]]);

  await send("POST", `${REPOSITORY}/pulls`, { title: "A", head: "agent/x", base: "main" });
  await send("PATCH", "/api/v3/repos/Firm/App/issues/12", { title: "B" }, { "x-http-method-override": "DELETE" });
  expect(hub.writes).toEqual([`POST ${REPOSITORY}/pulls`, "PATCH /api/v3/repos/Firm/App/issues/12"]);
});

test("an edit cannot close, and a review cannot approve", async () => {
  const { send, graphql, hub } = await setUpGh();
  const review = (event) =>
    graphql(
      `mutation { addPullRequestReview(input: { pullRequestId: "PR_app", event: ${event} }) { clientMutationId } }`,
    );
  await send("PATCH", `${REPOSITORY}/pulls/1`, { state: "closed" });
  await graphql(
    'mutation { updatePullRequest(input: { pullRequestId: "PR_app", state: CLOSED }) { clientMutationId } }',
  );
  for (const body of [{ event: "APPROVE" }, {}, '{"event": "COMMENT", "event": "APPROVE"}'])
    await send("POST", `${REPOSITORY}/pulls/1/reviews`, body);
  await review("APPROVE");
  expect(hub.writes).toEqual([]);
  await send("POST", `${REPOSITORY}/pulls/1/reviews`, '{"event": "APPROVE", "event": "COMMENT"}');
  expect(hub.requests.map(({ body }) => body)).toEqual(['{"event":"COMMENT"}']);
  await review("COMMENT");
  expect(hub.writes.at(-1)).toBe("addPullRequestReview");
});

test("a mutation that is not listed is refused before the forge hears of it", async () => {
  const { graphql, send, hub } = await setUpGh();
  const merge = 'mergePullRequest(input: { pullRequestId: "PR_app" }) { clientMutationId }';
  const { body } = await graphql(`mutation { addComment: ${merge} }`);
  expect(hub.writes).toEqual([]);
  expect(JSON.parse(body).message).toMatch(/^runcage: Refused: mergePullRequest/);
  const others = [
    [{ query: `mutation { ${merge} }` }],
    { query: `query A { viewer { login } } mutation B { ${merge} }`, operationName: "A" },
    { query: `mutation { ...F } fragment F on Mutation { ${merge} }` },
    { query: "subscription { anything }" },
    { query: `{ ${"a { ".repeat(5000)}b${" }".repeat(5000)} }` },
    { query: `{ ${"a { ".repeat(500)}b${" }".repeat(500)} }` },
    { query: "{ viewer { login } }", variables: "{}" },
    "not JSON",
  ];
  for (const other of others) expect((await send("POST", "/api/graphql", other)).status).toBe(403);
  expect(hub.requests).toEqual([]);
  expect((await graphql('{ viewer { login } } # mutation { "')).body).toContain("dev");
});

test("a mutation changes only what belongs to the listed repository", async () => {
  const { graphql, hub } = await setUpGh();
  const comment = "mutation($input: AddCommentInput!) { addComment(input: $input) { clientMutationId } }";
  for (const subjectId of ["PR_other", "unknown"]) await graphql(comment, { input: { subjectId, body: "Hello" } });
  await graphql('mutation { createIssue(input: { repositoryId: "R_other", title: "A" }) { clientMutationId } }');
  expect(hub.writes).toEqual([]);
  await graphql(comment, { input: { subjectId: "I_app", body: "Hello" } });
  await graphql('mutation { createIssue(input: { repositoryId: "R_app", title: "A" }) { clientMutationId } }');
  expect(hub.writes).toEqual(["addComment", "createIssue"]);
});

test("another server gets no token, and has to be listed", async () => {
  const { send, proxy, hub } = await setUpGh();
  const host = { host: "logs.example.test" };
  expect([(await send("GET", "/x", "", host)).status, (await send("POST", "/x", "", host)).status]).toEqual([403, 403]);
  expect(proxy.denials().map(({ rule }) => rule)).toEqual(["host-not-allowed", "gh-not-allowed"]);
  expect(hub.requests).toEqual([]);
});

test("without tokenEnv the user's gh is asked, and a login that is missing or stale gets one line", async () => {
  const place = makeHome();
  writeFiles(place.home, { "bin/gh": '#!/bin/sh\n[ "$*" = "auth token --hostname 127.0.0.1" ] && cat ~/token\n' });
  const { send } = await setUpGh({ place, git: {}, env: { PATH: `${place.home}/bin:${place.env.PATH}` } });
  expect((await send("GET", "/api/v3/user")).body).toMatch(/not logged in.*gh auth login --hostname 127.0.0.1/);
  writeFiles(place.home, { token: "made-up-but-stale\n" });
  expect((await send("GET", "/api/v3/user")).body).toMatch(/did not accept the token.*gh auth login/);
  writeFiles(place.home, { token: `${GH_TOKEN}\n` });
  expect((await send("GET", "/api/v3/user")).status).toBe(200);
});
