import { posix } from "node:path";
import { type AnyNode, parse } from "acorn";
import type { Shell } from "../shell/state.js";
import type { ExitStatus } from "../trace.js";
import { resolvePath } from "../unknown.js";
import type { SourceCode } from "./arguments.js";

const STARTS_CODE = /\b(require|import|eval|exec\w*|spawn\w*|fork|Worker)\s*\(/;

/** Traces a program's top-level imports. Any other way of starting a script is recorded as untraced. */
export function traceJavaScript({ text, path, load }: SourceCode, shell: Shell): ExitStatus {
  const { trace, cwd, stderr } = shell;
  const statements = parseStatements(text);
  const otherStatements = statements
    ?.filter((node) => !getImportSpecifier(node))
    .map(({ start, end }) => text.slice(start, end));
  const untracedCode = otherStatements?.join("\n") ?? text;
  if (!statements || STARTS_CODE.test(untracedCode))
    trace.recordUntraced(
      "code",
      `${cwd} ${untracedCode}`,
      "the script is named in JavaScript that runs other code dynamically",
    );

  let mayHaveThrown = false;
  for (const statement of statements ?? []) {
    const specifier = getImportSpecifier(statement) ?? "";
    const base = resolvePath(path ? posix.dirname(path) : cwd, specifier);
    const candidates = /^[./]/.test(specifier) ? [base, `${base}.js`, `${base}/index.js`] : [];
    const file = candidates.find((candidate) => trace.disk.getEntryKind(candidate) === "file");
    if (file && /\.[cm]?js$/.test(file)) {
      if (mayHaveThrown && (/\bexit\(/.test(text) ? trace.choose() : trace.mayHaveFailedWith(/Error/, stderr))) {
        return text.includes("exit(") ? {} : 1;
      }
      load(file);
    } else if (!file && candidates.length > 0)
      trace.recordUntraced(
        "code",
        candidates.join(" "),
        "JavaScript imports an unresolved file with the script's name",
      );
    mayHaveThrown = true;
  }
  return {};
}

function parseStatements(text: string): AnyNode[] | undefined {
  try {
    const options = { allowReturnOutsideFunction: true, allowImportExportEverywhere: true };
    return parse(text, { ecmaVersion: "latest", allowAwaitOutsideFunction: true, ...options }).body;
  } catch {
    return undefined;
  }
}

/** Returns the specifier of the module that `node` imports, if importing it is the first thing that `node` does. */
function getImportSpecifier(node: AnyNode | null | undefined): string | undefined {
  switch (node?.type) {
    case "ImportDeclaration":
    case "ImportExpression":
      return getStringLiteral(node.source);
    case "VariableDeclaration":
      return node.declarations.length === 1 ? getImportSpecifier(node.declarations[0]?.init) : undefined;
    case "ExpressionStatement":
      return getImportSpecifier(node.expression);
    case "AwaitExpression":
      return getImportSpecifier(node.argument);
    case "MemberExpression":
      return getImportSpecifier(node.object);
    case "CallExpression": {
      const isRequire = node.callee.type === "Identifier" && node.callee.name === "require";
      const specifier = isRequire ? getStringLiteral(node.arguments[0]) : getImportSpecifier(node.callee);
      // `require("child_process").execSync(…)` does more than import.
      return isRequire || /^[./]/.test(specifier ?? "") ? specifier : undefined;
    }
    default:
      return undefined;
  }
}

function getStringLiteral(node: AnyNode | undefined): string | undefined {
  return node?.type === "Literal" && typeof node.value === "string" ? node.value : undefined;
}
