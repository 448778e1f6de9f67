import { expect, test, vi } from "vitest";
import { runDoctor } from "../../../src/operations/doctor.js";
import { setUpSandbox } from "../../../src/operations/sandbox.js";
import { isApiPython } from "../../../src/platform/sandbox-info.js";
import { getSandboxCacheDirectory, readMarker } from "../../../src/sandbox/setup/marker.js";
import { createSkillFiles, createTempDirectory } from "../../support/directory.js";
import { describeEachSandbox, openTestContainer } from "../support.js";

const REPORT_SCRIPT = `#!/usr/bin/python3
import docx, matplotlib.pyplot, pandas, pdf2image, pdfkit, pdfplumber, tabula, warnings
from reportlab.pdfgen.canvas import Canvas

# tabula-py passes an option that pandas has deprecated.
warnings.filterwarnings("ignore", category=FutureWarning, module="tabula")
pandas.DataFrame({"cups": [2, 3]}).to_excel("a.xlsx")
pandas.read_excel("a.xlsx").to_parquet("a.parquet")
matplotlib.pyplot.plot([1, 2])
matplotlib.pyplot.savefig("a.png")
docx.Document().save("a.docx")
page = Canvas("a.pdf")
page.drawString(72, 720, "tea")
page.save()
pdfkit.from_string("<table border=1>" + "<tr><td>1<td>2" * 2, "b.pdf")
assert tabula.read_pdf("b.pdf", pages=1, lattice=True, silent=True)[0].shape == (1, 2)
text = pdfplumber.open("a.pdf").pages[0].extract_text()
print(pandas.read_parquet("a.parquet").cups.sum(), text, len(pdf2image.convert_from_path("a.pdf")))
`;

describeEachSandbox((kind) => {
  test("the libraries and programs run within the limits, including from a #!/usr/bin/python3 script", async () => {
    const container = await openTestContainer({ "report.py": REPORT_SCRIPT });
    expect([container.sandbox.name, isApiPython(container.sandbox.python)]).toEqual([kind, true]);
    const result = await container.run(
      `set -e; /skills/tea/report.py; echo 1+1 | bc; 7z a a.zip a.png >/dev/null; unzip -Z1 a.zip; fd -e docx
       sqlite3 :memory: 'select 3'; node -p 2+2; echo tea | rg -c t; unrar -iver | grep -c "^[0-9]"`,
    );
    expect(result).toMatchObject({ stdout: "5 tea 1\n2\na.png\na.docx\n3\n4\n1\n1\n", stderr: "", exitCode: 0 });
  });

  test("a second setup changes nothing, and doctor reports no missing dependency", async () => {
    const cwd = createTempDirectory({ ...createSkillFiles("tea"), "skills/tea/report.py": "import docx, sqlite3" });
    const context = { cwd, processEnv: process.env };
    expect(await setUpSandbox(context, { action: "setup" })).toMatchObject({ status: "unchanged", sandbox: kind });
    const { checks } = await runDoctor(context, { offline: true });
    expect(checks.slice(-3).map(({ status }) => status)).toEqual(["ok", "ok", "ok"]);
  });

  test.runIf(kind === "bubblewrap")(
    "SKILLKIT_PYTHON accepts a conda environment, and does not expose its conda-meta",
    async () => {
      const prefix = readMarker(getSandboxCacheDirectory(process.env), "bubblewrap")?.location;
      vi.stubEnv("SKILLKIT_PYTHON", prefix);
      vi.stubEnv("XDG_CACHE_HOME", createTempDirectory());
      const { stdout } = await (await openTestContainer()).run(
        `python3 -c 'import openpyxl' && which rg; ls ${prefix}/conda-meta`,
      );
      expect(stdout).toBe(`${prefix}/bin/rg\n`);
    },
  );
});
