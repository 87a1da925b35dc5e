import type { Answerers, Endpoint } from "../helper/questions.js";
import type { Proxy } from "../net/proxy.js";

/** How one run answers its broker's questions. */
export function answerersFor(endpoints: Endpoint[], greeted?: Proxy["greeted"]): Answerers {
  return {
    "local-service": ({ address, port }) => {
      if (address === "127.0.0.1" && port === greeted?.port) return { allowed: true, text: greeted.greeting };
      return { allowed: endpoints.some((listed) => listed.address === address && listed.port === port) };
    },
  };
}
