// Strips an SVG by allow-list: only the elements and attributes that affect rendering stay, and embedded images are stripped.
import { parseXml, type XmlDocument, XmlElement, XmlProcessingInstruction, XmlText } from "@rgrove/parse-xml";
import type { Optimizer, StripOptions } from "../../core/codec.ts";
import type { Job } from "../../core/job.ts";
import { BlockwaveError, corrupt, messageOf, unsupported } from "../../errors.ts";
import {
  enterScope,
  escapeText,
  expandName,
  formatAttribute,
  getChildElements,
  type NamespaceScope,
  RDF_NAMESPACE,
  ROOT_SCOPE,
  XML_NAMESPACE,
} from "../../metadata/strip/xml.ts";
import { type DataUrlReplacer, stripCss, stripDataUrl } from "./data-urls.ts";
import { LABEL } from "./document.ts";
import {
  ATTRIBUTES,
  HIDDEN_HTML_ELEMENTS,
  HTML_NAMESPACES,
  SVG_ELEMENTS,
  SVG_NAMESPACE,
  TEXT_ELEMENTS,
  XLINK_NAMESPACE,
} from "./vocabulary.ts";

const DUBLIN_CORE_NAMESPACE = "http://purl.org/dc/elements/1.1/";
const DECLARED_ENCODING = /^<\?xml[^>]*\sencoding\s*=\s*["']([\w.-]+)/;
const ENTITY_DECLARATION = /<!ENTITY\s+([^\s%]+)\s+(?:"([^"]*)"|'([^']*)')/g;
/** Selectors that depend on siblings or on content, which a removed node would change. */
const SIBLING_SELECTOR = /:(?:nth-|first-|last-|only-|empty)|[+~][^{};]*\{/;
const ATTRIBUTE_SELECTOR = /(?:\[|attr\()\s*([\w-]+)/g;
/** A path on the author's machine, which usually has a user name in it. */
const LOCAL_PATH = /^\s*([Ff]ile:|[A-Za-z]:[\\/]|\\\\|[./]*(mnt\/\w\/)?(home|Users|Volumes)\/[^/]+\/.*\.\w+$)/;
const MAX_DEPTH = 1024;
const MAX_ENTITY_CHARACTERS = 2 ** 24;
const CPU_NS_PER_BYTE = 200;
/** The tree and the output. */
const HELD_BYTES = { perByte: 4, perTag: 512 };

function parseDocument(file: Uint8Array): XmlDocument {
  const encoding = DECLARED_ENCODING.exec(new TextDecoder().decode(file.subarray(0, 256)))?.[1] ?? "utf-8";
  try {
    // Editors declare UTF-16 and then save UTF-8, which is the only form in which the signature matches.
    const text = new TextDecoder(/^utf/i.test(encoding) ? "utf-8" : encoding).decode(file);
    const entities = new Map(
      [...text.matchAll(ENTITY_DECLARATION)].map(([, name, double, single]) => [`&${name};`, double ?? single]),
    );
    if (text.includes("<!ATTLIST")) throw unsupported(LABEL, "default attributes in its document type");
    let expandedLength = 0;
    const resolveUndefinedEntity = (entity: string): string | undefined => {
      const value = entities.get(entity);
      expandedLength += value?.length ?? 0;
      if (/<|&(?!#)/.test(value ?? ""))
        throw unsupported(LABEL, `the entity ${entity.slice(0, 40)}, whose value has markup`);
      if (expandedLength > MAX_ENTITY_CHARACTERS)
        throw new BlockwaveError(
          "too-large",
          `This SVG's entities expand to more than ${MAX_ENTITY_CHARACTERS} characters.`,
        );
      return value?.includes("&") ? parseXml(`<value>${value}</value>`).root?.text : value;
    };
    return parseXml(text, { resolveUndefinedEntity });
  } catch (error) {
    if (error instanceof BlockwaveError) throw error;
    throw corrupt(LABEL, `its XML cannot be parsed (${messageOf(error).split("\n")[0].slice(0, 200)})`);
  }
}

/** Adds each element at or below `element` to `list`, with its namespace scope. */
function listElements(
  element: XmlElement,
  parentScope: NamespaceScope,
  list: Map<XmlElement, NamespaceScope>,
  depth = 0,
): void {
  if (depth > MAX_DEPTH) throw new BlockwaveError("too-large", `This SVG nests more than ${MAX_DEPTH} elements.`);
  const scope = enterScope(element, parentScope);
  list.set(element, scope);
  for (const child of getChildElements(element)) listElements(child, scope, list, depth + 1);
}

class SvgStripper {
  /** The characters of scripts and of references to local files, whose removal can change what a viewer shows. */
  removedCharacterCount = 0;
  private readonly scopes = new Map<XmlElement, NamespaceScope>();
  private readonly hasSiblingSelectors: boolean;
  private readonly selectedAttributes: Set<string>;
  readonly replaceUrl: DataUrlReplacer;

  constructor(
    private readonly root: XmlElement,
    private readonly options: StripOptions,
    private readonly job: Job,
  ) {
    listElements(root, ROOT_SCOPE, this.scopes);
    const css = [...this.scopes.keys()]
      .flatMap((element) => (this.getName(element).localName === "style" ? element.text : []))
      .join("\n");
    this.hasSiblingSelectors = css
      .split("}")
      .some((rule) => SIBLING_SELECTOR.test(`${rule.slice(0, rule.lastIndexOf("{")).slice(-1024)}{`));
    this.selectedAttributes = new Set([...css.matchAll(ATTRIBUTE_SELECTOR)].map(([, name]) => name));
    this.replaceUrl = async (url) => {
      if (!LOCAL_PATH.test(url)) return stripDataUrl(url, options.stripEmbedded, this.replaceUrl);
      this.removedCharacterCount += url.length;
      return "";
    };
  }

  private getName(element: XmlElement): ReturnType<typeof expandName> {
    return expandName(element.name, this.scopes.get(element) as NamespaceScope, "element");
  }

  private formatCopyright(): string {
    const rights = [...this.scopes.keys()].find((element) => {
      const { namespace, localName } = this.getName(element);
      return namespace === DUBLIN_CORE_NAMESPACE && localName === "rights";
    });
    if (!rights || !this.options.keepsCopyright) return "";
    const description = `<rdf:Description><dc:rights>${escapeText(rights.text.trim())}</dc:rights></rdf:Description>`;
    return `<metadata xmlns="${SVG_NAMESPACE}"><rdf:RDF xmlns:rdf="${RDF_NAMESPACE}" xmlns:dc="${DUBLIN_CORE_NAMESPACE}">${description}</rdf:RDF></metadata>`;
  }

  private async formatAttributes(element: XmlElement): Promise<string> {
    let markup = "";
    for (const [name, value] of Object.entries(element.attributes)) {
      const { namespace, localName } = expandName(name, this.scopes.get(element) as NamespaceScope, "attribute");
      const isDeclaration = name === "xmlns" || name.startsWith("xmlns:");
      const isRetained = isDeclaration
        ? [SVG_NAMESPACE, XLINK_NAMESPACE, ...HTML_NAMESPACES, ""].includes(value)
        : namespace === ""
          ? ATTRIBUTES.has(name) || this.selectedAttributes.has(name)
          : (namespace === XLINK_NAMESPACE && localName === "href") ||
            (namespace === XML_NAMESPACE && ["space", "lang"].includes(localName));
      if (namespace === "" && name.startsWith("on") && !isRetained) this.removedCharacterCount += value.length;
      if (!isRetained) continue;
      const isUrl = localName === "href" || localName === "src";
      markup += formatAttribute(name, await (isUrl ? this.replaceUrl(value) : stripCss(value, this.replaceUrl)));
    }
    return markup;
  }

  async formatElement(element: XmlElement, isInText = false): Promise<string> {
    const { namespace = "", localName } = this.getName(element);
    const isSvg = namespace === SVG_NAMESPACE || namespace === "";
    const isRendered = isSvg
      ? SVG_ELEMENTS.has(localName)
      : HTML_NAMESPACES.includes(namespace) && !HIDDEN_HTML_ELEMENTS.has(localName);
    if (localName === "script") this.removedCharacterCount += Math.max(1, element.text.length);
    if (!isRendered) return this.hasSiblingSelectors ? `<metadata xmlns="${SVG_NAMESPACE}"/>` : "";

    await this.job.pause();
    const hasText = isInText || TEXT_ELEMENTS.has(localName);
    let content = "";
    if (localName === "style") content = escapeText(await stripCss(element.text, this.replaceUrl));
    for (const child of localName === "style" ? [] : element.children) {
      if (child instanceof XmlElement) content += await this.formatElement(child, hasText);
      else if (child instanceof XmlText && (hasText || (this.hasSiblingSelectors && child.text.trim() === "")))
        content += escapeText(child.text);
    }
    if (element === this.root) content += this.formatCopyright();
    const startTag = `<${element.name}${await this.formatAttributes(element)}`;
    return content === "" ? `${startTag}/>` : `${startTag}>${content}</${element.name}>`;
  }
}

async function strip(file: Uint8Array, options: StripOptions, job: Job): Promise<Uint8Array> {
  job.requireTime({ cpuMs: (file.length * CPU_NS_PER_BYTE) / 1e6 });
  const tagCount = file.reduce((count, byte) => count + Number(byte === 0x3c), 0);
  const heldByteCount = HELD_BYTES.perByte * file.length + HELD_BYTES.perTag * tagCount;
  await job.account.claim(heldByteCount);
  const document = parseDocument(file);
  const root = document.root as XmlElement;
  const stripper = new SvgStripper(root, options, job);
  let prolog = "";
  for (const node of document.children) {
    const isStyleSheet = node instanceof XmlProcessingInstruction && node.name === "xml-stylesheet";
    const url = isStyleSheet && /\bhref\s*=\s*(["'])(.*?)\1/s.exec(node.content)?.[2].replaceAll("&amp;", "&");
    if (url) prolog += `<?xml-stylesheet${formatAttribute("href", await stripper.replaceUrl(url))}?>`;
  }
  const output = new TextEncoder().encode(prolog + (await stripper.formatElement(root)));
  const byteCount = stripper.removedCharacterCount;
  if (byteCount > 0) {
    const message =
      "This SVG's scripts and references to local files were removed. Set metadata to keep to retain them.";
    job.warn("embedded-data-dropped", message, { byteCount });
  }
  job.account.unclaim(heldByteCount);
  return output;
}

export const optimizer: Optimizer = { strip };
