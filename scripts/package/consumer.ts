// A program that depends on the installed package.
import { CageError, createCage, type CageConfig, type InjectConfig, type Report } from "runcage";

const config: CageConfig = { limits: { timeout: "30s" } };
// The inferred types can be extended, and their parts named.
interface Job extends CageConfig {
  name: string;
}
const job: Job = { name: "lint", inject: [{ baseUrl: "https://api.example.com", keyEnv: "KEY", baseUrlEnv: "URL" }] };
export const apis: InjectConfig[] | undefined = job.inject;

const cage = await createCage(config);
const result = await cage.run(["grep", "-hE", "hi|KEY", "src/note", ".env"]);
const report: Report = result;
console.log(`${report.outcome}: ${result.stdout.trim()}`);
await cage.close();

// @ts-expect-error There is no such profile, and the types know it.
await createCage({ profile: "none" }).catch((error: unknown) => console.log(error instanceof CageError && error.code));
