import { describe, expect, test } from "vitest";
import type { Language } from "../../src/syntax/language.js";
import { parsePython } from "../../src/syntax/python.js";
import { Script } from "../../src/syntax/script.js";

const findImports = (text: string, language: Language) => new Script(text, language).findImports(() => true);

/** Returns each import's specifier, followed by `?` if it is optional. Also asserts that its span covers the specifier. */
function formatImports(text: string, language: Language): string {
  const imports = findImports(text, language);
  for (const { start, end, specifier } of imports) expect(text.slice(start, end).replaceAll(" ", "")).toBe(specifier);
  return imports.map(({ specifier, optional }) => specifier + (optional ? "?" : "")).join(" ");
}

describe("Python", () => {
  test.each([
    ["import os; import gone", "os gone"],
    ["x = 1; from a import b", "a"],
    ["import a.b as c, d as e", "a.b d"],
    ["import a, \\\n  b", "a b"],
    ["from\ta \\\n  import b", "a"],
    ["from .import a\nfrom ... import b\nfrom ..c . d import(e)", ". ... ..c.d"],
    ["import thé", "thé"],
    ["class A: import a", "a"],
    ["def f():\n    import a", "a"],
    ['"""\nimport a\n"""\n# import b\nx = "; import c"', ""],
    ['x = """\\\\"""\nimport a', "a"],
    ['x = f"{d["#"]}"; import a', "a"],
    ['import a\n"""\ndef f():\nimport b\n"""', "a"],
    ["def f():\n    yield from a\n    raise E from b", ""],
    ["print 'old'\nimport a", "a"],
  ])("%j imports %j", (text, expected) => {
    expect(formatImports(text, "python")).toBe(expected);
    expect(formatImports(text.replaceAll("\n", "\r\n"), "python")).toBe(expected);
    // The candidate search and the partial parse find the same imports as a full parse.
    expect(findImports(text, "python")).toEqual(parsePython(text).imports);
  });

  test.each([
    ["try:\n    with quiet():\n        import a\nexcept ImportError:\n    import b", "a? b?"],
    ["try: import a\nexcept: pass\nimport b", "a? b"],
    [`try:\n${"    x = 1\n".repeat(100)}    for x in y:\n        import a\nexcept Exception:\n    pass`, "a?"],
    ["try:\n    import a\n# note\nexcept (OSError, ModuleNotFoundError) as e:\n    pass\nelse:\n    import b", "a? b?"],
    ["try:\n    import a\nexcept ValueError as error:\n    pass", "a"],
    ["try:\n    import a\nfinally:\n    import b", "a b"],
    ["try:\n    def f():\n        import a\nexcept ImportError:\n    pass", "a"],
    ["with contextlib.suppress(ImportError):\n    import a\nwith suppress(OSError):\n    import b", "a? b"],
    ["if TYPE_CHECKING:\n    import a\nelif x:\n    with y:\n        import b\nelse: import c", "a? b? c?"],
    ['if __name__ == "__main__":\n    import a', "a"],
    ["match x:\n    case 1:\n        import a", "a?"],
    ["try_again = (\n  1)\nfor x in y:\n    import a", "a"],
  ])("%j has the optional imports marked in %j", (text, expected) => {
    expect(formatImports(text, "python")).toBe(expected);
  });

  test("`from` lists the imported names, without aliases and comments", () => {
    expect(findImports("from a import (\n  b as c,  # (d)\n  e,\n)", "python")).toMatchObject([{ names: ["b", "e"] }]);
  });
});

test.each([
  ['const tick = /`/;\nrequire("./a");', "./a"],
  ["const quote = /[\"'/*]/;\nimport('./a');", "./a"],
  ['if (x) /`/.test(y);\nrequire("./a");', "./a"],
  ['const pattern = /require("..a")/, half = a / 2; require("./b") / 3', "./b"],
  ['import a, {\n  b,\n} from\n"./a"; export * from "./b"; import"./c"', "./a ./b ./c"],
  ['import(/* lazy */ "./a", { with: {} }); require( `./b` )', "./a ./b"],
  ['`import "./a" $' + '{require("./b")}`; // require("./c")', "./b"],
  ['require("./a" + b); require(`./c$' + '{d}`); x.require("./e"); Array.from("./f")', ""],
  ['try { if (a) { f({}); require("./a") } } catch (e) { require("./b") } require("./c")', "./a? ./b? ./c"],
  ['#!/usr/bin/env node\nwith (a) require("./a"); return;', "./a"],
  ['import type { A } from "./a";\nconst b: Map<string, A> = f<A>();\nimport c = require("./c");', "./a ./c"],
  ['import A from "./a";\nconst b = <p>It\'s</p>;', "./a"],
])("JavaScript %j imports %j", (text, expected) => {
  expect(formatImports(text, "javascript")).toBe(expected);
});

test.each([
  ['source "$(dirname "$0")/a.sh"; . "$SCRIPT_DIR"/b.sh', "a.sh b.sh"],
  ["true\r\nsource \\\r\n  $" + "{0%/*}/lib/a.sh\r\n", "lib/a.sh"],
  ["echo $# \\' ; . $DIR/a.sh", "a.sh"],
  ["echo source $DIR/a.sh # . $DIR/b.sh\ncat <<'E-1'\n. $DIR/c.sh\nE-1\n. $DIR/d.sh", "d.sh"],
  ['. ./a.sh; . "$HOME/b.sh"; . "$DIR/$name.sh"; . "$(dirname "$1")/c.sh"', ""],
  ["if [ -f x ]; then . $DIR/a.sh; fi; [[ -r x ]] && . $DIR/b.sh; . $DIR/c.sh || true", "a.sh? b.sh? c.sh?"],
  ["rm -f x\ncd y && . $DIR/a.sh", "a.sh"],
])("shell %j imports %j", (text, expected) => {
  expect(formatImports(text, "shell")).toBe(expected);
});
