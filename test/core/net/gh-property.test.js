// The judge against a real GraphQL server: whatever it lets through is run, and what that does must be what it said.
import { buildSchema, graphqlSync } from "graphql";
import { expect, test } from "vitest";
import { judgeGraphql } from "../../../src/core/net/gh/graphql.js";
import { Forbidden } from "../../../src/core/net/gh/writes.js";
import { seededRandom } from "../../support/random.js";

const HARMLESS = ["addComment", "updatePullRequest", "addPullRequestReview"];
const HARMFUL = ["mergePullRequest", "deleteRepository"];
const schema = buildSchema(`
  enum Word { COMMENT APPROVE CLOSED }
  input Input { subjectId: ID, pullRequestId: ID, body: String, event: Word, state: Word }
  type Query { viewer: String }
  type Mutation { ${[...HARMLESS, ...HARMFUL].map((name) => `${name}(input: Input): String`).join("\n")} }`);

/** Each call that the server makes for a request. */
function callsOf({ query, variables, operationName }) {
  const calls = [];
  const resolverOf = (name) => [name, ({ input }) => void calls.push({ name, input })];
  const rootValue = Object.fromEntries([...HARMLESS, ...HARMFUL].map(resolverOf));
  graphqlSync({ schema, rootValue, source: query, variableValues: variables, operationName });
  return calls;
}

const isHarmful = ({ name, input }) =>
  HARMFUL.includes(name) ||
  input?.state !== undefined ||
  (name === "addPullRequestReview" && input?.event !== "COMMENT");

/** A request that is mostly valid and mostly harmless, so that one odd part at a time decides. */
function requestFrom({ below, pick }) {
  const seldom = (odd, usual) => (below(6) === 0 ? odd() : usual);
  const [variables, fragments] = [{}, []];
  let count = 0;
  const gap = () => pick([" ", ",", "\n", "\ufeff", " # }\n", ' # "\r']);
  const variable = (declared, type, [value, literal], [otherValue, otherLiteral]) => {
    const name = `v${count++}`;
    const way = below(4);
    declared.push(`$${name}: ${type}${["", ` = ${literal}`, ` = ${otherLiteral}`, ` = ${literal}`][way]}`);
    if (way !== 1) variables[name] = way === 3 ? pick([otherValue, null]) : value;
    return `$${name}`;
  };
  const inputFor = (name, declared) => {
    const id = `id${below(9)}`;
    const fields = [[name === "addComment" ? "subjectId" : "pullRequestId", id, `"${id}"`]];
    const word = seldom(() => "APPROVE", "COMMENT");
    if (name === "addPullRequestReview") fields.push(...seldom(() => [], [["event", word, word]]));
    fields.push(
      ...seldom(
        () => [
          pick([
            ["state", "CLOSED", "CLOSED"],
            ["event", "APPROVE", "APPROVE"],
          ]),
        ],
        [],
      ),
    );
    fields.push(["body", "text", pick(['"a\\" }"', '"""a\\""" mergePullRequest """', '"\\u0022"'])]);
    const literal = (entries) => `{ ${entries.map(([key, , text]) => `${key}:${gap()}${text}`).join(" ")} }`;
    const whole = [Object.fromEntries(fields), literal(fields)];
    const other = [{ pullRequestId: "other", event: "APPROVE" }, '{ pullRequestId: "other", event: APPROVE }'];
    if (below(3) === 0) return variable(declared, "Input", whole, other);
    const varied = ([key, value, text]) => {
      const [type, otherText] = key === "event" ? ["Word", "APPROVE"] : ["ID", '"other"'];
      const mayVary = key === "event" || key.endsWith("Id");
      const others = [otherText.replaceAll('"', ""), otherText];
      return [key, value, mayVary && below(3) === 0 ? variable(declared, type, [value, text], others) : text];
    };
    return literal(fields.map(varied));
  };
  const selection = (declared) => {
    const name = seldom(() => pick(HARMFUL), pick(HARMLESS));
    const alias = pick([`a${count++}:`, `a${count++}:`, "addComment:", ""]);
    const directive = seldom(() => pick(["@skip(if: true)", "@include(if: true)"]), "");
    const field = `${alias}${gap()}${name}(input: ${inputFor(name, declared)}) ${directive}`;
    const inFragment = () => `...F${fragments.push(`fragment F${fragments.length + 1} on Mutation { ${field} }`)}`;
    return seldom(() => pick([() => `... { ${field} }`, () => `... on Mutation { ${field} }`, inFragment])(), field);
  };
  const operations = Array.from({ length: 1 + below(2) }, (_, at) => {
    if (below(4) === 0) return `query O${at} { viewer }`;
    const declared = [];
    const selections = Array.from({ length: 1 + below(2) }, () => selection(declared));
    return `mutation O${at}${declared.length > 0 ? `(${declared.join(" ")})` : ""} {${selections.join(gap())}}`;
  });
  const query = [...operations, ...fragments].join(gap());
  const at = below(query.length);
  const damaged = () =>
    query.slice(0, at) + pick(["", '"', "#", "}", "{", "\\", "\0", '"""']) + query.slice(at + below(3));
  return { query: seldom(damaged, query), variables, operationName: `O${below(operations.length)}` };
}

test.each([1, 2, 3])("what passes the judge does no harm, and changes only what was named (seed %i)", (seed) => {
  const random = seededRandom(seed);
  const seen = { passed: 0, stopped: 0 };
  for (let round = 0; round < 500; round++) {
    const request = requestFrom(random);
    let judged;
    try {
      judged = judgeGraphql(request);
    } catch (error) {
      expect(error, request.query).toBeInstanceOf(Forbidden);
      if (callsOf(request).some(isHarmful)) seen.stopped++;
      continue;
    }
    const calls = callsOf(judged.body);
    expect(calls, request.query).toEqual(callsOf(request));
    expect(calls.filter(isHarmful), request.query).toEqual([]);
    for (const { input } of calls)
      expect(judged.subjects, request.query).toContain(input.subjectId ?? input.pullRequestId);
    if (calls.length > 0) seen.passed++;
  }
  expect(Math.min(seen.passed, seen.stopped), JSON.stringify(seen)).toBeGreaterThan(30);
});
