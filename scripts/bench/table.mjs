const HEADINGS = ["Row", "Work", "Measured", "Against", "Ratio", "Goal", ""];

/** A line whose time is to be at most `goal` times the baseline's. One without a goal is there for comparison. */
export function timeLine(work, ms, [against, baseline], goal) {
  const line = { work, measured: milliseconds(ms), against: `${against}: ${milliseconds(baseline)}` };
  const ratio = ms / baseline;
  return { ...line, ratio, ...(goal && { goal: `at most ${goal}x`, met: ratio <= goal }) };
}

/** A line whose speed, for one GiB, is to be at least half the baseline's. */
export function speedLine(work, ms, [against, baseline]) {
  const speed = (time) => `${Math.round(1024_000 / time)} MiB/s`;
  const ratio = baseline / ms;
  return {
    work,
    measured: speed(ms),
    against: `${against}: ${speed(baseline)}`,
    ratio,
    goal: "at least 0.5x",
    met: ratio >= 0.5,
  };
}

export function boundLine(work, value, bound, unit) {
  return { work, measured: `${value.toFixed(1)} ${unit}`, goal: `under ${bound} ${unit}`, met: value < bound };
}

/** Markdown, aligned so that it reads in a terminal too. */
export function formatTable(lines) {
  const cells = lines.map(({ row, work, measured = "", against = "", ratio, goal = "", met }) => {
    const verdict = met === undefined ? "" : met ? "met" : "MISSED";
    return [row, work, measured, against, ratio === undefined ? "" : `${ratio.toFixed(2)}x`, goal, verdict];
  });
  const widths = HEADINGS.map((heading, at) => Math.max(3, heading.length, ...cells.map((row) => row[at].length)));
  const rows = [HEADINGS, widths.map((width) => "-".repeat(width)), ...cells];
  return rows.map((row) => `| ${row.map((cell, at) => cell.padEnd(widths[at])).join(" | ")} |`).join("\n");
}

function milliseconds(ms) {
  return `${ms.toFixed(ms < 100 ? 1 : 0)} ms`;
}
