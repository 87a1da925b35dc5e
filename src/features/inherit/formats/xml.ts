import { DOMParser, XMLSerializer, type Document, type Element } from "@xmldom/xmldom";
import type { Filter } from "./filter.js";

/** Throws an error that quotes nothing of the text, which may hold a token. */
export function parseXml(text: string): Document {
  const onError = (level: string): void => {
    if (level === "fatalError") throw new Error("invalid XML");
  };
  try {
    return new DOMParser({ onError }).parseFromString(text.trimStart(), "text/xml");
  } catch {
    throw new Error("invalid XML");
  }
}

/** The top element alone, so it is UTF-8 whatever the file declared. */
export function printXml({ documentElement }: Document): string {
  return `${new XMLSerializer().serializeToString(documentElement as Element)}\n`;
}

export function filterXml(text: string, filter: Filter): string {
  const document = parseXml(text);
  filterElement(document.documentElement as Element, filter, []);
  return printXml(document);
}

/** False if the element stays outside. */
function filterElement(element: Element, filter: Filter, above: string[]): boolean {
  // NuGet writes `<add key="NAME" value="VALUE">`, and Maven `<NAME>VALUE</NAME>` or `<name>` beside `<value>`.
  const beside = element.tagName === "value" ? childOf(element.parentNode as Element, "name")?.textContent : undefined;
  const key = [...above, element.getAttribute("key") ?? beside ?? element.tagName];
  if (filter.skips(key)) return false;
  for (const attribute of [...element.attributes].filter(({ name }) => !/^(?:key$|xmlns|xsi:)/.test(name))) {
    const value = filter.value(attribute.name === "value" ? key : [...key, attribute.name], attribute.value);
    if (value === undefined) return false;
    element.setAttribute(attribute.name, value);
  }
  for (const node of [...element.childNodes]) {
    const isText = node.nodeType === node.TEXT_NODE || node.nodeType === node.CDATA_SECTION_NODE;
    // A comment may have an old password in it.
    const stays = isText || (node.nodeType === node.ELEMENT_NODE && filterElement(node as Element, filter, key));
    if (!stays) element.removeChild(node);
  }
  const text = element.children.length === 0 ? element.textContent?.trim() : "";
  if (!text) return true;
  element.textContent = filter.value(key, text) ?? "";
  return element.textContent !== "";
}

export function childOf(element: Element, name: string): Element | undefined {
  return [...element.children].find(({ tagName }) => tagName === name);
}
