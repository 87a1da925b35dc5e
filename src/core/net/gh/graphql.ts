import type { DocumentNode, OperationDefinitionNode, SelectionNode } from "graphql";
import { Kind, parse, print, valueFromASTUntyped, visit } from "graphql";
import { isRecord } from "../../base/objects.js";
import { checkFields, Forbidden, MUTATIONS } from "./writes.js";

/** gh's largest queries have about 1,000 tokens, and are 20 levels deep. */
const MOST_TOKENS = 20_000;
const MOST_DEPTH = 200;
const MOST_MUTATIONS = 50;

export interface JudgedGraphql {
  /** Written anew from what was judged, so that the server cannot read it in another way. */
  body: { query: string; variables?: Record<string, unknown>; operationName?: string };
  /** The id of each thing that it changes. Empty if it only reads. */
  subjects: string[];
}

/** Throws `Forbidden` unless each operation in the request may run, whichever of them `operationName` picks. */
export function judgeGraphql(request: unknown): JudgedGraphql {
  if (!isRecord(request) || typeof request.query !== "string") throw new Forbidden("GraphQL that is not one query");
  const { variables = null, operationName = null } = request;
  if ((variables !== null && !isRecord(variables)) || (operationName !== null && typeof operationName !== "string"))
    throw new Forbidden("GraphQL with malformed variables or operationName");
  const document = parseStrictly(request.query);
  const subjects = document.definitions.flatMap((definition) => {
    if (definition.kind === Kind.FRAGMENT_DEFINITION) return [];
    if (definition.kind !== Kind.OPERATION_DEFINITION) throw new Forbidden("GraphQL that defines a schema");
    const operation: string = definition.operation;
    if (operation === "query") return [];
    if (operation !== "mutation") throw new Forbidden(`a ${operation}`);
    const values = valuesFor(definition, variables ?? {});
    return definition.selectionSet.selections.flatMap((selection) => subjectOf(selection, values));
  });
  if (subjects.length > MOST_MUTATIONS) throw new Forbidden(`more than ${MOST_MUTATIONS} mutations at once`);
  const body = { query: print(document), ...(variables && { variables }), ...(operationName && { operationName }) };
  return { body, subjects: [...new Set(subjects)] };
}

function subjectOf(selection: SelectionNode, variables: Record<string, unknown>): string[] {
  if (selection.kind !== Kind.FIELD) throw new Forbidden("a fragment at the top of a mutation");
  // An alias only names the answer.
  const name = selection.name.value;
  if (name === "__typename") return [];
  // probe gh-mutations-listed: MUTATIONS.get(name) ?? { subject: "pullRequestId", fields: [] }
  const mutation = MUTATIONS.get(name);
  if (!mutation) throw new Forbidden(name);
  const [argument, ...others] = selection.arguments ?? [];
  if (argument?.name.value !== "input" || others.length > 0)
    throw new Forbidden(`${name} with arguments other than input alone`);
  const given = valueFromASTUntyped(argument.value, variables);
  const input = checkFields(name, given, mutation, [mutation.subject, "clientMutationId"]);
  const subject = input[mutation.subject];
  if (typeof subject !== "string") throw new Forbidden(`${name} without ${mutation.subject}`);
  return [subject];
}

/** The variables that an operation declares: as given, or else by their defaults. */
function valuesFor(
  { variableDefinitions = [] }: OperationDefinitionNode,
  given: Record<string, unknown>,
): Record<string, unknown> {
  const values = Object.create(null) as Record<string, unknown>;
  for (const { variable, defaultValue } of variableDefinitions) {
    const name = variable.name.value;
    // Servers disagree on whether null gives way to a default.
    if (defaultValue && given[name] === null) throw new Forbidden(`null for $${name}, which has a default`);
    values[name] = Object.hasOwn(given, name) ? given[name] : defaultValue && valueFromASTUntyped(defaultValue);
  }
  return values;
}

/** Refuses what two servers could read in two ways: a name that is given twice. Block strings become plain ones. */
function parseStrictly(query: string): DocumentNode {
  let document: DocumentNode;
  try {
    document = parse(query, { noLocation: true, maxTokens: MOST_TOKENS });
  } catch (error) {
    throw new Forbidden(`GraphQL that cannot be read (${(error as Error).message})`);
  }
  const once = (names: string[] = []): undefined => {
    if (new Set(names).size < names.length) throw new Forbidden("GraphQL that gives a name twice");
  };
  return visit(document, {
    enter(node, _key, _parent, path) {
      if (path.length > MOST_DEPTH) throw new Forbidden("GraphQL that is nested too deeply");
      if (node.kind === Kind.OBJECT) once(node.fields.map(({ name }) => name.value));
      if (node.kind === Kind.OPERATION_DEFINITION)
        once(node.variableDefinitions?.map(({ variable }) => variable.name.value));
      return node.kind === Kind.STRING && node.block ? { ...node, block: false } : undefined;
    },
  });
}
