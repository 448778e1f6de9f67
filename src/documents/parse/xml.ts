import { SaxesParser } from "saxes";

export interface XmlElement {
  /** The name without its namespace prefix. Programs use different prefixes, and Strict Open XML files use different namespaces. */
  name: string;
  attributes: Record<string, string | undefined>;
  children: XmlElement[];
  /** Direct text only, excluding that of child elements. */
  text: string;
}

export interface XmlOptions {
  /** Elements called `name` are passed to `onElement` and then discarded, so that a large sheet is never fully in memory. */
  stream?: [name: string, onElement: (element: XmlElement) => void];
  /** Ignores references to custom entities. The parser never expands them, and otherwise reports them as errors. */
  allowsEntities?: boolean;
}

export class XmlError extends Error {}

export function parseXml(content: Buffer, { stream, allowsEntities }: XmlOptions = {}): XmlElement {
  const documentNode: XmlElement = { name: "", attributes: {}, children: [], text: "" };
  const openElements = [documentNode];
  const addText = (text: string) => {
    (openElements.at(-1) ?? documentNode).text += text;
  };
  const parser = new SaxesParser();
  parser.on("opentag", ({ name, attributes }) => {
    openElements.push({ name: name.slice(name.indexOf(":") + 1), attributes, children: [], text: "" });
  });
  parser.on("text", addText);
  parser.on("cdata", addText);
  parser.on("closetag", () => {
    const element = openElements.pop() ?? documentNode;
    if (element.name === stream?.[0]) stream[1](element);
    else openElements.at(-1)?.children.push(element);
  });
  parser.on("error", ({ message }) => {
    if (!(allowsEntities && message.includes("undefined entity"))) throw new XmlError(message);
  });
  const hasUtf16ByteOrderMark = content[0] === 0xff && content[1] === 0xfe;
  const encoding = hasUtf16ByteOrderMark ? "utf-16le" : "utf-8";
  parser.write(new TextDecoder(encoding).decode(content)).close();
  return documentNode.children[0] ?? documentNode;
}

export function getChildren(element: XmlElement | undefined, name?: string): XmlElement[] {
  const elements = element?.children ?? [];
  return name === undefined ? elements : elements.filter((node) => node.name === name);
}

/** Follows `path`, taking the first child with each name. */
export function findChild(element: XmlElement | undefined, ...path: string[]): XmlElement | undefined {
  return path.reduce((parent, name) => parent?.children.find((node) => node.name === name), element);
}

/** Returns the outermost descendants called `name`. */
export function findDescendants(element: XmlElement | undefined, name: string): XmlElement[] {
  return getChildren(element).flatMap((node) => (node.name === name ? [node] : findDescendants(node, name)));
}

/** Returns the attribute `name` with any prefix, such as `r:id`. An unprefixed `id` is a different attribute. */
export function getPrefixedAttribute(element: XmlElement | undefined, name: string): string | undefined {
  return Object.entries(element?.attributes ?? {}).find(([key]) => key.endsWith(`:${name}`))?.[1];
}
