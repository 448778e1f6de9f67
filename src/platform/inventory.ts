// The documented or observed contents of the API's container. Used by lint, doctor and `sandbox setup`.

export interface Library {
  /** The pip package name. */
  name: string;
  /** The top-level import names. */
  modules: readonly string[];
  /** The conda-forge package spec. */
  conda: string;
}

export interface Program {
  name: string;
  /** The conda-forge package spec. If it is undefined, `sandbox setup` does not install the program. */
  conda?: string;
}

/** The libraries listed in the code execution tool's documentation. */
const DOCUMENTED_LIBRARIES = [
  // conda-forge's tabula-py passes an option that pandas 3 rejects.
  defineLibrary("pandas", { conda: "pandas<3" }),
  defineLibrary("numpy"),
  defineLibrary("scipy"),
  defineLibrary("scikit-learn", { modules: ["sklearn"] }),
  defineLibrary("statsmodels"),
  defineLibrary("matplotlib", { modules: ["matplotlib", "mpl_toolkits", "pylab"], conda: "matplotlib-base" }),
  defineLibrary("seaborn", { conda: "seaborn-base" }),
  defineLibrary("pyarrow"),
  defineLibrary("openpyxl"),
  defineLibrary("xlsxwriter"),
  defineLibrary("xlrd"),
  defineLibrary("pillow", { modules: ["PIL"] }),
  defineLibrary("python-pptx", { modules: ["pptx"] }),
  defineLibrary("python-docx", { modules: ["docx"] }),
  defineLibrary("pypdf"),
  defineLibrary("pdfplumber"),
  defineLibrary("pypdfium2"),
  defineLibrary("pdf2image"),
  defineLibrary("pdfkit", { conda: "python-pdfkit" }),
  defineLibrary("tabula-py", { modules: ["tabula"] }),
  defineLibrary("reportlab"),
  defineLibrary("pycairo", { modules: ["cairo"] }),
  defineLibrary("img2pdf"),
  defineLibrary("sympy"),
  defineLibrary("mpmath"),
  defineLibrary("tqdm"),
  defineLibrary("python-dateutil", { modules: ["dateutil"] }),
  defineLibrary("pytz"),
  defineLibrary("joblib"),
];

/** Required dependencies of `DOCUMENTED_LIBRARIES`. */
const TRANSITIVE_DEPENDENCIES = [
  defineLibrary("lxml"),
  defineLibrary("pdfminer-six", { modules: ["pdfminer"], conda: "pdfminer.six" }),
  defineLibrary("pikepdf"),
  defineLibrary("patsy"),
  defineLibrary("packaging"),
  defineLibrary("pyparsing"),
  defineLibrary("six"),
  defineLibrary("cycler"),
  defineLibrary("fonttools", { modules: ["fontTools"] }),
  defineLibrary("threadpoolctl"),
  defineLibrary("typing-extensions", { modules: ["typing_extensions"] }),
];

/** Undocumented, but imported by the scripts of Anthropic's docx, xlsx and pptx skills, which run in that container. */
const BUILT_IN_SKILL_DEPENDENCIES = [defineLibrary("defusedxml")];

export const LIBRARIES: readonly Library[] = [
  ...DOCUMENTED_LIBRARIES,
  ...TRANSITIVE_DEPENDENCIES,
  ...BUILT_IN_SKILL_DEPENDENCIES,
];

/** The GNU core utilities that just-bash does not implement. */
const CORE_UTILITIES = [
  ...["cksum", "csplit", "dd", "df", "fmt", "id", "install", "mkfifo", "nohup", "nproc", "numfmt", "realpath"],
  ...["sha512sum", "shuf", "truncate", "tsort", "uname"],
];

export const PROGRAMS: readonly Program[] = [
  { name: "unzip", conda: "unzip" },
  // conda-forge's `unrar` is a Python library. The executable is in `libunrar`.
  { name: "unrar", conda: "libunrar" },
  // The `7z` in conda-forge's `7zip` has no codecs, and cannot open any archive.
  { name: "7z", conda: "p7zip" },
  { name: "bc", conda: "bc" },
  { name: "rg", conda: "ripgrep" },
  { name: "fd", conda: "fd-find" },
  // Without the lower bound, the solver may select a very old build.
  { name: "sqlite3", conda: "sqlite>=3.50" },
  { name: "sqlite" },
  { name: "node", conda: "nodejs" },
  { name: "soffice" },
];

/** Programs that every Linux system has. Only the just-bash sandbox can lack them. */
export const SYSTEM_PROGRAMS: readonly string[] = ["awk", ...CORE_UTILITIES];

/** The Node packages in the API's container. `sandbox setup` does not install them, because conda-forge does not have them. */
export const NODE_PACKAGES: readonly string[] = ["pptxgenjs"];

export function isProgramInContainer(name: string): boolean {
  return SYSTEM_PROGRAMS.includes(name) || PROGRAMS.some((program) => program.name === name);
}

/** Whether `sandbox setup` provides `name`, which must be a program in the API's container. */
export function isProgramInstalledBySetup(name: string): boolean {
  return !PROGRAMS.some((program) => program.name === name && program.conda === undefined);
}

function defineLibrary(name: string, { modules = [name], conda = name }: Partial<Library> = {}): Library {
  return { name, modules, conda };
}
