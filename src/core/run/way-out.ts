import type { Answerers } from "../helper/questions.js";
import type { Proxy } from "../net/proxy/proxy.js";
import { Allowances } from "./allowances.js";
import { listenForRequests } from "./control/server.js";
import type { Denials } from "./denials.js";
import { endpointsOf, openProxy, whyNoMoreHosts } from "./egress.js";
import type { Run } from "./context.js";
import type { Surveyed } from "./survey.js";

/** A run's proxy, and the means by which it is given more hosts while it lasts. */
export interface WayOut {
  proxy: Proxy | undefined;
  allowances: Allowances;
  answerers: Answerers;
  close(): Promise<void>;
}

export async function openWayOut(
  run: Run,
  { enforcement, helper, places, planned }: Surveyed,
  denials: Denials,
): Promise<WayOut> {
  const { spec, request, cleanUp } = run;
  const allowances = new Allowances(planned.policy, run);
  const obstacle = whyNoMoreHosts(spec, enforcement.broker);
  if (obstacle && request.approve) run.warn("NO_EFFECT", `approve is never asked about this run: ${obstacle}.`);

  const parts = { denials, allowances, keeper: helper.session.child.pid, site: planned.policy.site };
  const proxy = await openProxy(run, enforcement.broker, parts);
  allowances.proxy = proxy;
  cleanUp.ifNotStarted(() => proxy?.close());
  const stopListening = await listenForRequests(places.directories.root, async (request) => {
    if (obstacle && request.hosts.length > 0) throw new Error(obstacle);
    const hasSockets = enforcement.broker && enforcement.ownUnixSockets;
    if (request.sockets && !hasSockets) throw new Error("it can make no Unix sockets. Start it with --allow-socket");
    const hasStandIns = enforcement.broker && spec.settings.dotenv !== "closed";
    if (request.keep && !hasStandIns)
      throw new Error("dotenv files are closed to it altogether, so no value can be let through");
    await allowances.give({ by: "allow", ...request });
  });
  cleanUp.ifNotStarted(stopListening);
  return {
    proxy,
    allowances,
    answerers: connectAnswerers(proxy, allowances),
    async close() {
      await Promise.all([proxy?.close(), allowances.close()]);
      stopListening();
    },
  };
}

function connectAnswerers(proxy: Proxy | undefined, allowances: Allowances): Answerers {
  const endpoints = endpointsOf(proxy);
  return {
    remote: (asked) => proxy?.answerConnect(asked) ?? { allowed: false },
    "unix-socket": (identity) => ({ allowed: allowances.sockets.has(identity) }),
    async "local-service"({ address, port }) {
      const isListed = endpoints.some((listed) => listed.address === address && listed.port === port);
      return { allowed: isListed || (await allowances.reaches({ address, port })) };
    },
  };
}
