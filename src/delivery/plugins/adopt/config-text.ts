import { applyEdits, findNodeAtLocation, getNodeValue, modify, parseTree } from "jsonc-parser";
import { parseJson } from "../../../base/json.js";
import { type KeyPath, validateData } from "../../../base/schema.js";
import { Config } from "../../../project/config.js";
import type { Project } from "../../../project/project.js";

/** The text of a config file. Edits preserve its comments and key order. */
export class ConfigText {
  text: string;
  private readonly file: string;
  private readonly baseProject: Project;

  constructor(project: Project, file: string, text: string) {
    this.baseProject = project;
    this.file = file;
    this.text = text;
  }

  /** Returns the project with its config parsed from the current `text`. */
  getProject(): Project {
    const options = { file: this.file, code: "config-invalid", cwd: this.baseProject.cwd, allowJsonc: true } as const;
    const { data, source } = parseJson(this.text.replace(/^\uFEFF/, ""), options);
    return { ...this.baseProject, config: validateData(Config, data, source) };
  }

  /** An undefined `value` removes the key. */
  setValue(path: KeyPath, value: unknown): void {
    const tree = parseTree(this.text, [], { allowTrailingComma: true });
    const node = tree && findNodeAtLocation(tree, path);
    if (JSON.stringify(node && getNodeValue(node)) === JSON.stringify(value)) return;
    const formattingOptions = {
      insertSpaces: !/^\t/m.test(this.text),
      tabSize: /^ +(?=")/m.exec(this.text)?.[0].length ?? 2,
    };
    this.text = applyEdits(this.text, modify(this.text, path, value, { formattingOptions }));
  }
}
