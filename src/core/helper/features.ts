import { CageError, type Problem } from "../contract/errors.js";
import type { Settings } from "../contract/settings.js";
import { HelperBinary } from "./binary.js";
import { withHelper, type Session } from "./session.js";

export interface KernelFeatures {
  /** 0 without Landlock. */
  landlockAbi: number;
  /** Whether the broker can work: a seccomp listener, and reading a child's memory. */
  listener: boolean;
  pidfdGetfd: boolean;
  yamaScope: number | null;
}

/** Lowers the ABI that runcage uses, to try a config as an older kernel would run it. */
export const ABI_CAP = "RUNCAGE_MAX_LANDLOCK_ABI";
/** From this ABI, Landlock alone keeps signals and truncation inside. */
const FLOOR_ABI = 6;

export function probeKernel(hostEnv: Record<string, string>): Promise<KernelFeatures> {
  return withHelper(new HelperBinary(), (session) => readFeatures(session, hostEnv));
}

export async function readFeatures(session: Session, hostEnv: Record<string, string>): Promise<KernelFeatures> {
  const features = await session.features;
  const cap = hostEnv[ABI_CAP];
  if (cap && !/^\d+$/.test(cap)) {
    throw new CageError(
      "CONFIG_INVALID",
      `${ABI_CAP} must be a whole number, and is ${JSON.stringify(cap)}. Correct or unset it.`,
    );
  }
  return { ...features, landlockAbi: Math.min(features.landlockAbi, cap ? Number(cap) : Infinity) };
}

/** What this kernel cannot enforce of these settings. `proxied` if the run needs the proxy. */
export function kernelProblems(settings: Settings, features: KernelFeatures, proxied: boolean): Problem[] {
  const { landlockAbi, listener, yamaScope } = features;
  // probe landlock-required: false
  if (landlockAbi < settings.minLandlockAbi) {
    const message = landlockAbi
      ? `Landlock is at ABI ${landlockAbi} here, and minLandlockAbi asks for ${settings.minLandlockAbi}. Use a newer kernel, or lower minLandlockAbi (to 2 at the least).`
      : "Landlock is not available. It needs Linux 5.19 or later with `landlock` in the boot option `lsm=`, and a container that allows its system calls.";
    return [{ code: "LANDLOCK_UNAVAILABLE", message, key: ["minLandlockAbi"] }];
  }
  const need = listener ? undefined : whyBrokerIsNeeded(settings, landlockAbi, proxied);
  if (!need) return [];
  const cause =
    (yamaScope ?? 0) > 1
      ? `kernel.yama.ptrace_scope is ${yamaScope}; set it to 1`
      : "no seccomp listener is available here, as inside another cage or on WSL2 with mirrored networking; run outside that";
  return [{ code: "BROKER_UNAVAILABLE", message: `The broker cannot run: ${cause}. ${need}`, key: ["broker"] }];
}

function whyBrokerIsNeeded(settings: Settings, abi: number, proxied: boolean): string | undefined {
  if (abi < FLOOR_ABI) return `Below Landlock ABI ${FLOOR_ABI}, no run can start without it.`;
  if (proxied) return "A host allowlist or an injected key cannot be enforced without it.";
  // probe broker-required: false
  if (settings.broker === "required")
    return 'With broker: "auto" the run would start, but some ordinary work would fail in it.';
  return undefined;
}
