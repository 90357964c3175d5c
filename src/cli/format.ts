import Table from "cli-table3";

const BORDERS =
  "top top-mid top-left top-right bottom bottom-mid bottom-left bottom-right left left-mid mid mid-mid right right-mid";
const CHARS = { ...Object.fromEntries(BORDERS.split(" ").map((border) => [border, ""])), middle: "  " };

/** Columns of text. The first `labels` are aligned left, and the rest right. */
export function formatTable(head: string[], rows: string[][], labels = head.length): string {
  const colAligns = head.map((_, column) => (column < labels ? "left" : "right"));
  const table = new Table({
    chars: CHARS,
    colAligns,
    style: { "padding-left": 0, "padding-right": 0, border: [], compact: true },
  });
  // Control characters in users' labels must not reach the terminal.
  for (const row of [head, ...rows]) table.push(row.map((cell) => cell.replace(/\p{Cc}+/gu, " ")));
  return table.toString().replace(/ +$/gm, "");
}

/** A value to the second digit of its Monte Carlo standard error, which follows in brackets. */
export function withError(value: number, mcse: number): string {
  if (!Number.isFinite(value)) return "-";
  if (!(mcse > 0)) return `${Number(value.toPrecision(5))}`;
  const magnitude = Math.floor(Math.log10(Math.max(Math.abs(value), mcse)));
  const last = Math.max(Math.floor(Math.log10(mcse)) - 1, magnitude - 6);
  if (magnitude >= -3 && magnitude < 7)
    return [value, mcse]
      .map((each) => each.toFixed(Math.max(0, -last)))
      .join(" (")
      .concat(")");
  const [scaled, error] = [value, mcse].map((each) => (each / 10 ** magnitude).toFixed(magnitude - last));
  return `${scaled}e${magnitude} (${error}e${magnitude})`;
}

export function duration(seconds: number): string {
  if (seconds < 100) return `${Math.ceil(seconds)} s`;
  if (seconds < 6000) return `${Math.round(seconds / 60)} min`;
  return `${(seconds / 3600).toFixed(1)} h`;
}
