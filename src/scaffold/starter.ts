import type { BundleFile } from "../skill/bundle/bundle.js";

/** The source of a new skill's files: a template or the user's notes. */
export interface Starter {
  /** The suggested skill name, if any. */
  name?: string;
  /** Returns the description to use without `--description`, if there is one. */
  getDefaultDescription(name: string): string | undefined;
  render(name: string, description: string): RenderResult;
}

interface RenderResult {
  files: BundleFile[];
  /** Messages for the user about the generated files. */
  remarks: string[];
}

/** Converts `report-writer` to "Report writer". */
export function formatTitle(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("-", " ");
}

export function createTextFile(path: string, text: string): BundleFile {
  return { path, content: Buffer.from(text), executable: false };
}
