const CELL = { width: 8.4, height: 19 };
const MARGIN = 16;
const FILLS = { 2: "#8b949e", 31: "#ff7b72", 32: "#56d364", 33: "#e3b341" };
const ESCAPE = "\x1b[";

/** Draws the lines of `tmux capture-pane -e`. */
export function drawScreen(lines, columns) {
  const width = Math.round(columns * CELL.width + 2 * MARGIN);
  const height = lines.length * CELL.height + 2 * MARGIN;
  const style = { bold: false, fill: undefined };
  const texts = lines.map((line, at) => {
    const y = MARGIN + (at + 0.75) * CELL.height;
    return `<text x="${MARGIN}" y="${y}" xml:space="preserve">${spansOf(line, style)}</text>`;
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">
<rect width="100%" height="100%" rx="8" fill="#0d1117"/>
<g font-family="ui-monospace, 'DejaVu Sans Mono', Menlo, Consolas, monospace" font-size="13.9" fill="#e6edf3">
${texts.join("\n")}
</g>
</svg>
`;
}

/** `style` lasts from one line to the next. */
function spansOf(line, style) {
  const [first, ...rest] = line.split(ESCAPE);
  const spans = [span(first, style)];
  for (const piece of rest) {
    const end = piece.indexOf("m");
    for (const code of piece.slice(0, end).split(";").map(Number)) {
      if (code === 0 || code === 1) style.bold = code === 1;
      if (code === 0 || code === 39 || code in FILLS) style.fill = FILLS[code];
    }
    spans.push(span(piece.slice(end + 1), style));
  }
  return spans.join("");
}

function span(text, { bold, fill }) {
  const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  const attributes = `${bold ? ' font-weight="bold"' : ""}${fill ? ` fill="${fill}"` : ""}`;
  return text && attributes ? `<tspan${attributes}>${escaped}</tspan>` : escaped;
}
