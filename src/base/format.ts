/** Adds thousands separators. `toLocaleString` is not used, because loading its locale data slows a short lint run by 10%. */
export function formatNumber(amount: number): string {
  return String(amount).replace(/\B(?=(?:\d{3})+$)/g, ",");
}

export function formatCount(amount: number, singular: string, plural = `${singular}s`): string {
  return `${formatNumber(amount)} ${amount === 1 ? singular : plural}`;
}

/** Uses decimal units, as the API's limits do. */
export function formatBytes(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  if (bytes < 1e6) return `${(bytes / 1e3).toFixed(1)} kB`;
  return bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(1)} GB`;
}

/** Truncates `text` to `maxLength` and appends `…`, without splitting a surrogate pair. */
export function truncateText(text: string, maxLength: number): string {
  return text.length > maxLength ? `${text.slice(0, maxLength).replace(/[\uD800-\uDBFF]$/, "")}…` : text;
}

/** Formats `items` as, for example, `a, b, c, d, e, and 2 more`. */
export function formatList(
  items: readonly string[],
  { maxItems = 5, separator = ", " }: { maxItems?: number; separator?: string } = {},
): string {
  const overflow = items.length > maxItems ? [`and ${formatNumber(items.length - maxItems)} more`] : [];
  return [...items.slice(0, maxItems), ...overflow].join(separator);
}
