import { posix } from "node:path";

/** Source texts, by their path within src/. */
export type Sources = Record<string, string>;

export interface Import {
  from: string;
  to: string;
  isTypeOnly: boolean;
  isDynamic: boolean;
}

const STATIC_IMPORT =
  /^(?:import|export) (?<type>type )?(?:(?:[\w\s{},*]|\/\/.*|\/\*[\s\S]*?\*\/)+? from )?"(?<path>\.[^"]+)";/gm;
const DYNAMIC_IMPORT = /(?<type>typeof )?\b(?<dynamic>import)\(\s*["`](?<path>\.[^"`]+)["`]/g;

/** Parses the Biome-formatted imports between `sources`. A template literal counts as an import of every file it matches. */
export function parseImports(sources: Sources): Import[] {
  return Object.entries(sources).flatMap(([from, text]) =>
    [...text.matchAll(STATIC_IMPORT), ...text.matchAll(DYNAMIC_IMPORT)].flatMap(({ groups }) => {
      const path = posix.join(posix.dirname(from), groups.path).replace(/\.js$/, ".ts");
      const [prefix, suffix] = path.split(/\$\{.*\}/);
      const isMatch = (file: string) =>
        suffix === undefined ? file === path : file.startsWith(prefix) && file.endsWith(suffix);
      const files = Object.keys(sources).filter(isMatch);
      return files.map((to) => ({
        from,
        to,
        isTypeOnly: groups.type !== undefined,
        isDynamic: groups.dynamic !== undefined,
      }));
    }),
  );
}

/** Returns `entry` and every file that it reaches through `imports`. */
export function listReachableFiles(entry: string, imports: Import[]): string[] {
  const files = new Set([entry]);
  for (const file of files) for (const { from, to } of imports) if (from === file) files.add(to);
  return [...files];
}

/** Returns at least one cycle from each group of files that import each other. */
export function findImportCycles(imports: Import[]): string[] {
  const cycles: string[] = [];
  const visited = new Set<string>();
  function visit(file: string, stack: string[]): void {
    if (stack.includes(file)) cycles.push([...stack.slice(stack.indexOf(file)), file].join(" → "));
    if (visited.has(file)) return;
    visited.add(file);
    for (const { from, to } of imports) if (from === file) visit(to, [...stack, file]);
  }
  for (const { from } of imports) visit(from, []);
  return [...new Set(cycles)];
}
