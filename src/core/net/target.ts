import { canonicalHost, formatEndpoint } from "../config/hosts.js";

/** Where a request wants to go. `host` is canonical. */
export interface Target {
  host: string;
  port: number;
  /** Whether TLS is spoken with it: by the proxy for a request, by the client in a tunnel. */
  secure: boolean;
}

/** An answer of the proxy's own. Its message goes into the cage, so it never holds a credential. */
export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** Reads `host:port`. Without a port, it takes the scheme's. */
export function parseAuthority(authority: string, secure: boolean): Target {
  const [, written = "", digits] = /^(\[[^\]]*\]|[^:]*)(?::(\d{1,5}))?$/.exec(authority) ?? [];
  const host = canonicalHost(written);
  const port = digits === undefined ? defaultPort(secure) : Number(digits);
  if (host === undefined || port < 1 || port > 65535)
    throw new Refusal(400, "The request names no valid host and port.");
  return { host, port, secure };
}

/** Splits an absolute URL, and leaves the path as it was written. */
export function parseUrl(url: string): { target: Target; path: string } {
  const [, scheme, authority = "", rest = ""] = /^(https?):\/\/([^/?#]*)(.*)$/i.exec(url) ?? [];
  if (scheme === undefined) throw new Refusal(400, "Only http and https URLs can be fetched. Use CONNECT for others.");
  const target = parseAuthority(authority, scheme.toLowerCase() === "https");
  return { target, path: rest.startsWith("/") ? rest : `/${rest}` };
}

/** Servers differ in how often they decode a path and where they split it. These are its parts to the most eager of them. */
export function segmentsOf(path: string): string[] {
  const decoded = path.replace(/%(?:25)*([0-9a-f]{2})/gi, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));
  return decoded.split(/[/\\]/).filter(Boolean);
}

/** Whether some server may take a part of the path for `.` or `..`. */
export function hasDotSegment(path: string): boolean {
  return segmentsOf(path).some((segment) => /^\.\.?([;?#\s\0]|$)/.test(segment));
}

export function endpointOf({ host, port }: Target): string {
  return formatEndpoint(host, port);
}

/** The value of a `Host` header. */
export function authorityOf(target: Target): string {
  const endpoint = endpointOf(target);
  return target.port === defaultPort(target.secure) ? endpoint.replace(/:\d+$/, "") : endpoint;
}

function defaultPort(secure: boolean): number {
  return secure ? 443 : 80;
}
