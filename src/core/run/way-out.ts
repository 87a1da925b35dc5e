import type { Warning } from "../contract/errors.js";
import type { Proxy } from "../net/proxy.js";
import { Allowances } from "./allowances.js";
import { listenForRequests } from "./control/server.js";
import type { Denials } from "./denials.js";
import { openProxy, whyNoMoreHosts } from "./egress.js";
import type { Run } from "./resolve.js";
import type { Surveyed } from "./survey.js";

/** A run's proxy, and the means by which it is given more hosts while it lasts. */
export interface WayOut {
  proxy: Proxy | undefined;
  allowances: Allowances;
  close(): Promise<void>;
}

export async function openWayOut(
  run: Run,
  { enforcement, helper, places, planned }: Surveyed,
  denials: Denials,
): Promise<WayOut> {
  const { id, context, spec, request, cleanUp } = run;
  const allowances = new Allowances(planned.policy.site.stateDir, id, request.approve);
  const obstacle = whyNoMoreHosts(spec, enforcement.broker);
  if (obstacle && request.approve) allowances.warnings.push(neverAsked(obstacle));

  const parts = { denials, allowances, keeper: helper.session.child.pid };
  const proxy = (allowances.proxy = await openProxy(context, spec, enforcement.broker, parts));
  cleanUp.ifNotStarted(() => proxy?.close());
  const stopListening = await listenForRequests(places.directories.root, (hosts) =>
    obstacle ? Promise.reject(new Error(obstacle)) : allowances.give({ by: "allow", hosts }),
  );
  cleanUp.ifNotStarted(stopListening);
  return {
    proxy,
    allowances,
    async close() {
      await Promise.all([proxy?.close(), allowances.close()]);
      stopListening();
    },
  };
}

function neverAsked(obstacle: string): Warning {
  return { code: "NO_EFFECT", message: `approve is never asked about this run: ${obstacle}.` };
}
