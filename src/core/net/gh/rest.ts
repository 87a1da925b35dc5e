import { hasDotSegment, segmentsOf } from "../target.js";
import type { Hub } from "./hubs.js";
import { checkFields, Forbidden, REST_WRITES, type RestWrite } from "./writes.js";

/** Throws unless the URL is one of the REST API's, in every way that a server might read it. */
export function checkRead(url: string, { restPath }: Pick<Hub, "restPath">): void {
  const [path = "", query = ""] = url.split(/\?(.*)/s);
  if (hasDotSegment(path) || !path.startsWith(`${restPath}/`)) throw new Forbidden(`a path outside the API, ${path}`);
  // Some servers run a mutation that comes in a query string.
  if (/^graphql/i.test(segmentsOf(path.slice(restPath.length))[0] ?? "")) throw new Forbidden("GraphQL in a URL");
  if (new URLSearchParams(query.replaceAll(";", "&")).has("_method")) throw new Forbidden("a method in a URL");
}

/** The listed repository that a URL lies in, if any. GitHub ignores the case of its name. */
export function hubAt<Known extends Pick<Hub, "restPath" | "name">>(url: string, hubs: Known[]): Known | undefined {
  const path = `${url.replace(/\?.*/s, "").toLowerCase()}/`;
  return hubs.find(({ restPath, name }) => path.startsWith(`${restPath}/repos/${name.toLowerCase()}/`));
}

/** Throws unless it is a listed write to this repository. A query would add fields, so none matches. */
export function findWrite(method: string, url: string, hub: Pick<Hub, "restPath" | "name"> | undefined): RestWrite {
  const below = hub && url.slice(`${hub.restPath}/repos/${hub.name}`.length);
  const shape = below?.includes("N") ? undefined : below?.replace(/\/\d+(?=\/|$)/g, "/N");
  // probe gh-rest-writes-listed: { method, path: "", fields: [] }
  const write = REST_WRITES.find((each) => each.method === method && each.path === shape);
  if (!write) throw new Forbidden(`${method} ${url}`);
  return write;
}

export function checkWrite(write: RestWrite, body: unknown): Record<string, unknown> {
  return checkFields(`${write.method} ${write.path}`, body, write);
}
