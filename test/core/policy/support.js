import { resolveSettings } from "../../../src/core/config/settings.js";
import { surveyAreas } from "../../../src/core/policy/survey/areas.js";
import { loadPolicyData } from "../../../src/core/policy/data.js";

export function settingsFor(place, config = {}, { cwd = place.project, env } = {}) {
  return resolveSettings({ scope: "off", ...config }, { cwd, env: { ...place.env, ...env } });
}

/** The survey's first half, with a made-up crontab. */
export function areasFor(place, config, { crontab = { text: "" }, ...origin } = {}) {
  return surveyAreas(settingsFor(place, config, origin), loadPolicyData(), crontab);
}
