import { CageError } from "../../core/contract/errors.js";
import { checkOptions } from "../../core/config/options.js";
import type { CheckoutRequest } from "../../core/contract/checkout.js";

type Checked = { id: string; repo?: undefined; ref?: undefined } | { id?: undefined; repo: string; ref?: string };

const LONGEST = 4096;

export function checkRequest(request: CheckoutRequest): Checked {
  const usage = 'checkout() takes { repo: "path", ref: "main" } for a new checkout, or { id } for one that exists.';
  if (typeof request !== "object" || request === null) throw new CageError("CONFIG_INVALID", usage);
  const checked = request as Checked;
  checkOptions(checked, { repo: null, ref: null, id: null });
  for (const [name, value] of Object.entries<unknown>(checked)) {
    const isText = typeof value === "string" && value !== "" && value.length <= LONGEST && !value.includes("\0");
    if (isText || value === undefined) continue;
    throw new CageError("CONFIG_INVALID", `${name} must be a string of 1 to ${LONGEST} characters without NUL bytes.`);
  }
  const isNew = checked.id === undefined;
  if (isNew === (checked.repo === undefined) || (!isNew && checked.ref !== undefined))
    throw new CageError("CONFIG_INVALID", usage);
  return checked;
}
