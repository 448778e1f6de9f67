/** Whether `name` matches `pattern`, in which `wildcard` matches any substring and everything else is literal. */
export function matchesWildcard(pattern: string, name: string, wildcard = "*"): boolean {
  const [prefix = "", ...middleParts] = pattern.split(wildcard);
  const suffix = middleParts.pop();
  if (suffix === undefined) return pattern === name;
  let position = prefix.length;
  for (const part of middleParts) {
    const index = name.indexOf(part, position);
    if (index === -1) return false;
    position = index + part.length;
  }
  return name.startsWith(prefix) && name.endsWith(suffix) && position <= name.length - suffix.length;
}
