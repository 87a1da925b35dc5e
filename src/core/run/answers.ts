import type { Answerers, Endpoint } from "../helper/questions.js";
import type { Proxy } from "../net/proxy.js";
import type { Allowances } from "./allowances.js";

/** How one run answers its broker's questions. */
export function answerersFor(allowances: Allowances, endpoints: Endpoint[], greeted?: Proxy["greeted"]): Answerers {
  return {
    "local-service": async ({ address, port }) => {
      if (address === "127.0.0.1" && port === greeted?.port) return { allowed: true, text: greeted.greeting };
      const isListed = endpoints.some((listed) => listed.address === address && listed.port === port);
      return { allowed: isListed || (await allowances.reaches({ address, port })) };
    },
  };
}
