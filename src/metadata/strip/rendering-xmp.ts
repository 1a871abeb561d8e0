// Reduces XMP to the properties that say how to apply a gain map, a depth map or a matte.
import { parseXml, type XmlElement } from "@rgrove/parse-xml";
import {
  enterScope,
  escapeText,
  expandName,
  formatAttribute,
  getChildElements,
  type NamespaceScope,
  RDF_NAMESPACE,
  ROOT_SCOPE,
} from "./xml.ts";

const RENDERING_NAMESPACE =
  /^http:\/\/ns\.(adobe\.com\/hdr-gain-map|apple\.com\/(HDRGainMap|HDRToneMap|pixeldatainfo|depthData|depthBlurEffect|portraitLightingEffect|portraitEffectsMatte|semanticSegmentationMatte))\//;
const CONTAINER_NAMESPACE = "http://ns.google.com/photos/1.0/container/";
const ITEM_NAMESPACE = `${CONTAINER_NAMESPACE}item/`;

type Fields = Record<string, string | undefined>;

function parseRdf(xmp: Uint8Array): XmlElement | undefined {
  const text = new TextDecoder().decode(xmp);
  try {
    // Packets are padded, sometimes with NUL bytes.
    return parseXml(text.slice(text.indexOf("<"), text.lastIndexOf(">") + 1)).root ?? undefined;
  } catch {
    return undefined; // No reader can apply XMP that is not well-formed.
  }
}

class XmpFilter {
  readonly declarations = new Map([["rdf", RDF_NAMESPACE]]);
  attributes = "";
  elements = "";
  /** The fields of each item of Google's container directory. */
  readonly containerItems: Fields[] = [];

  /** Finds each `rdf:Description` at or below `element`, and collects its properties. */
  collect(element: XmlElement, parentScope: NamespaceScope): void {
    const scope = enterScope(element, parentScope);
    const { namespace, localName } = expandName(element.name, scope, "element");
    const isDescription = namespace === RDF_NAMESPACE && localName === "Description";
    if (isDescription) this.attributes += this.formatAttributes(element, scope, false);
    for (const child of getChildElements(element)) {
      if (!isDescription) this.collect(child, scope);
      else if (expandName(child.name, enterScope(child, scope), "element").namespace === CONTAINER_NAMESPACE)
        this.collectItems(child, scope, {});
      else this.elements += this.formatElement(child, scope, false);
    }
  }

  private collectItems(element: XmlElement, parentScope: NamespaceScope, parentItem: Fields): void {
    const scope = enterScope(element, parentScope);
    const { namespace, localName } = expandName(element.name, scope, "element");
    const item = namespace === RDF_NAMESPACE && localName === "li" ? {} : parentItem;
    if (item !== parentItem) this.containerItems.push(item);
    if (namespace === ITEM_NAMESPACE) item[localName] = element.text;
    for (const [name, value] of Object.entries(element.attributes)) {
      const attribute = expandName(name, scope, "attribute");
      if (attribute.namespace === ITEM_NAMESPACE) item[attribute.localName] = value;
    }
    for (const child of getChildElements(element)) this.collectItems(child, scope, item);
  }

  /** Whether `name` is retained. If so, its prefix is declared. RDF's own names are retained only `isInProperty`. */
  private retainName(name: string, scope: NamespaceScope, isInProperty: boolean): boolean {
    const { namespace = "" } = expandName(name, scope, "attribute");
    if (!RENDERING_NAMESPACE.test(namespace) && !(isInProperty && namespace === RDF_NAMESPACE)) return false;
    return this.declarations.getOrInsert(name.split(":")[0], namespace) === namespace;
  }

  private formatAttributes({ attributes }: XmlElement, scope: NamespaceScope, isInProperty: boolean): string {
    const retained = Object.entries(attributes).filter(([name]) => this.retainName(name, scope, isInProperty));
    return retained.map(([name, value]) => formatAttribute(name, value)).join("");
  }

  private formatElement(element: XmlElement, parentScope: NamespaceScope, isInProperty: boolean): string {
    const scope = enterScope(element, parentScope);
    if (!this.retainName(element.name, scope, isInProperty)) return "";
    const children = getChildElements(element).map((child) => this.formatElement(child, scope, true));
    const content = children.length > 0 ? children.join("") : escapeText(element.text);
    return `<${element.name}${this.formatAttributes(element, scope, true)}>${content}</${element.name}>`;
  }
}

function formatDirectory(items: Fields[]): string {
  const formatItem = (item: Fields): string => {
    const attributes = ["Semantic", "Mime", "Length"].map((name) =>
      item[name] === undefined ? "" : formatAttribute(`Item:${name}`, item[name]),
    );
    return `<rdf:li rdf:parseType="Resource"><Container:Item${attributes.join("")}/></rdf:li>`;
  };
  return `<Container:Directory><rdf:Seq>${items.map(formatItem).join("")}</rdf:Seq></Container:Directory>`;
}

/**
 * Returns `undefined` if no property is left. A container directory is reduced to the primary image and its gain map,
 * whose length becomes `gainMapByteCount` if that is given.
 */
export function extractRenderingXmp(xmp: Uint8Array, gainMapByteCount?: number): Uint8Array | undefined {
  const [root, filter] = [parseRdf(xmp), new XmpFilter()];
  if (root) filter.collect(root, ROOT_SCOPE);
  const [primary, gainMap] = ["Primary", "GainMap"].map((semantic) =>
    filter.containerItems.find(({ Semantic }) => Semantic === semantic),
  );
  if (primary && gainMap) {
    filter.declarations.set("Container", CONTAINER_NAMESPACE).set("Item", ITEM_NAMESPACE);
    filter.elements += formatDirectory([
      primary,
      { ...gainMap, Length: gainMapByteCount?.toString() ?? gainMap.Length },
    ]);
  }
  if (filter.attributes + filter.elements === "") return undefined;
  const [rdf, ...others] = [...filter.declarations].map(([prefix, uri]) => formatAttribute(`xmlns:${prefix}`, uri));
  const description = `<rdf:Description rdf:about=""${others.join("")}${filter.attributes}>${filter.elements}</rdf:Description>`;
  return new TextEncoder().encode(
    `<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF${rdf}>${description}</rdf:RDF></x:xmpmeta>`,
  );
}
