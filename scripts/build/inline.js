// An asc transform, named in asconfig.json. Linters cannot parse a decorator on a free function, so a function or method
// asks to be inlined by ending its doc comment with `@inline`, and this adds the decorator.
import { DecoratorKind, Node, NodeKind } from "assemblyscript";
import { Transform } from "assemblyscript/transform";

/** The comment just before a declaration ends with `tag`. */
export function hasTag({ range }, tag) {
  const before = range.source.text.slice(0, range.start);
  const comment = before.slice(before.lastIndexOf("/**"));
  return new RegExp(`^(?:(?!\\*/)[^])*@${tag}\\s*\\*/(?:\\s+(?:export|@unmanaged))*\\s*$`).test(comment);
}

function markInline(declaration) {
  const { range, name, decorators } = declaration;
  if (decorators?.some(({ decoratorKind }) => decoratorKind === DecoratorKind.Inline))
    throw new Error(`${range.source.normalizedPath}: end the doc comment of ${name.text} with @inline instead.`);
  if (!hasTag(declaration, "inline")) return;
  const decorator = Node.createDecorator(Node.createIdentifierExpression("inline", range), null, range);
  declaration.decorators = [...(decorators ?? []), decorator];
}

export default class InlineTransform extends Transform {
  afterParse({ sources }) {
    const statements = sources.filter((source) => !source.isLibrary).flatMap((source) => source.statements);
    for (const node of statements.flatMap((statement) => statement.members ?? statement)) {
      if (node.kind === NodeKind.FunctionDeclaration || node.kind === NodeKind.MethodDeclaration) markInline(node);
    }
  }
}
