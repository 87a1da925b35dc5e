/** File times come from a clock that lags by up to a timer tick. */
export const CLOCK_LAG_MS = 20;
