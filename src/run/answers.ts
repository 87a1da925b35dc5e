import type { Answerers, Endpoint } from "../helper/questions.js";

/** How one run answers its broker's questions. */
export function answerersFor(endpoints: Endpoint[]): Answerers {
  return {
    "local-service": ({ address, port }) => ({
      allowed: endpoints.some((listed) => listed.address === address && listed.port === port),
    }),
  };
}
