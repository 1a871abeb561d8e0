// Namespace resolution and escaping for the trees of @rgrove/parse-xml.
import { XmlElement } from "@rgrove/parse-xml";

/** Namespace URIs by prefix. The default namespace has the prefix "". */
export type NamespaceScope = Record<string, string | undefined>;

export interface ExpandedName {
  namespace: string | undefined;
  localName: string;
}

export const XML_NAMESPACE = "http://www.w3.org/XML/1998/namespace";
export const RDF_NAMESPACE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#";
export const ROOT_SCOPE: NamespaceScope = Object.assign(Object.create(null), { xml: XML_NAMESPACE });
const ESCAPES: Record<string, string> = { "&": "&amp;", "<": "&lt;", "]]>": "]]&gt;" };

/** `parentScope` with the namespaces that `element` declares. */
export function enterScope({ attributes }: XmlElement, parentScope: NamespaceScope): NamespaceScope {
  const declarations = Object.keys(attributes).filter((name) => /^xmlns(:|$)/.test(name));
  if (declarations.length === 0) return parentScope;
  const scope: NamespaceScope = Object.create(parentScope);
  for (const name of declarations) scope[name.slice("xmlns:".length)] = attributes[name];
  return scope;
}

/** An attribute without a prefix is in no namespace, which is "". An undeclared prefix gives `undefined`. */
export function expandName(name: string, scope: NamespaceScope, kind: "element" | "attribute"): ExpandedName {
  const colonIndex = name.indexOf(":");
  if (colonIndex < 0) return { namespace: kind === "element" ? (scope[""] ?? "") : "", localName: name };
  return { namespace: scope[name.slice(0, colonIndex)], localName: name.slice(colonIndex + 1) };
}

export const getChildElements = ({ children }: XmlElement): XmlElement[] =>
  children.filter((child) => child instanceof XmlElement);

export const escapeText = (text: string): string => text.replace(/[&<]|\]\]>/g, (match) => ESCAPES[match]);

export function formatAttribute(name: string, value: string): string {
  const quote = value.includes('"') && !value.includes("'") ? "'" : '"';
  const escaped = value.replace(/[&<\t\n\r]/g, (match) => ESCAPES[match] ?? `&#${match.charCodeAt(0)};`);
  return ` ${name}=${quote}${quote === '"' ? escaped.replaceAll('"', "&quot;") : escaped}${quote}`;
}
