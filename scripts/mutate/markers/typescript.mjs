import ts from "typescript";

/**
 * The piece of code that begins at `at`: its `start` and `end`, and what stands in its place when it is `empty`.
 * A function has the position just inside its `body`. Anything else may have the range of its condition or `value`.
 */
export function pieceOfTypeScript(text, at) {
  const source = ts.createSourceFile("marked.ts", text, ts.ScriptTarget.Latest, true);
  const node = outermostAt(source, at);
  if (!node) throw new Error("no piece of code begins after it.");
  const isStatement = ts.isStatement(node);
  const comma = isStatement ? "" : /^\s*,?/.exec(text.slice(node.end))[0];
  const piece = { start: at, end: node.end + comma.length, empty: isStatement ? ";" : "" };
  const value = valueOf(node);
  if (!value) return piece;
  if (ts.isBlock(value)) return { ...piece, body: value.getStart() + 1 };
  return { ...piece, value: { start: value.getStart(), end: value.end } };
}

function outermostAt(parent, at) {
  return ts.forEachChild(parent, (node) => {
    if (node.end <= at || node.getStart() > at) return undefined;
    return node.getStart() === at ? node : outermostAt(node, at);
  });
}

function valueOf(node) {
  if (ts.isFunctionLike(node)) return node.body;
  if (ts.isVariableStatement(node)) return valueOf(node.declarationList.declarations[0]);
  if (ts.isVariableDeclaration(node) || ts.isPropertyAssignment(node) || ts.isPropertyDeclaration(node)) {
    const { initializer } = node;
    return initializer && ts.isArrowFunction(initializer) ? initializer.body : initializer;
  }
  if (ts.isExpressionStatement(node) && isAssignment(node.expression)) return node.expression.right;
  return ts.isStatement(node) ? node.expression : node;
}

function isAssignment(node) {
  return ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.EqualsToken;
}
