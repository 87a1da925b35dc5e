// The flags that several commands have.
import type { Flag } from "../shared/flags.js";

export const json = { help: "Print JSON" };
export const report = { value: "FILE", help: "Write the run's signed report here" };
export const label = { value: "TEXT", help: "Name the job in its report, the audit log and ps" };
export const events = { value: "FILE", help: "Write what happens here, as one JSON object a line" };
export const checkout: Flag = {
  value: "ID",
  takesId: "checkout",
  help: "Work in this checkout, from `runcage checkout create`",
};
