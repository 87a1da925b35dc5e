import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { Socket } from "node:net";
import type { SecureContext } from "node:tls";
import { isAddress } from "../config/hosts.js";

/** Starts TLS on a connected socket, and checks that the certificate is the host's. */
export type TlsStarter = (socket: Socket, host: string) => Promise<Socket>;

export function createTlsStarter(hostEnv: Record<string, string>): TlsStarter {
  let secureContext: SecureContext | undefined;
  return async (socket, host) => {
    // Tunnels need no TLS here, so most runs never load it.
    const { connect, createSecureContext, rootCertificates } = await import("node:tls");
    const extra = hostEnv.NODE_EXTRA_CA_CERTS;
    // Node has read the process's own variable at its start.
    const isNew = extra && extra !== process.env.NODE_EXTRA_CA_CERTS;
    secureContext ??= createSecureContext(isNew ? { ca: [...rootCertificates, readFileSync(extra, "utf8")] } : {});
    const servername = isAddress(host) ? undefined : host;
    // Stated, so that NODE_TLS_REJECT_UNAUTHORIZED=0 in the caller's process cannot hand a key to a stranger.
    // probe certificate-verified: false
    const rejectUnauthorized = true;
    const secured = connect({ socket, host, servername, secureContext, rejectUnauthorized });
    secured.on("error", () => socket.destroy());
    await once(secured, "secureConnect");
    return secured;
  };
}
