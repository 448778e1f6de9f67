// Times `skillkit test` on a workbook of 100,000 cells, and on files designed to exhaust the document reader. Linux only.
import { readFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { crc32, deflateSync } from "node:zlib";
import { ZipArchive } from "archiver";
import {
  computePercentile,
  createSkillFiles,
  createTempDirectory,
  exitWithError,
  reportResult,
  runCli,
} from "./support.mjs";

const ROW_COUNT = 20_000;
const TICKS_PER_SECOND = 100;
const RELATIONSHIP_NAMESPACE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

const repeatText = (length, formatItem) => Array.from({ length }, (_, index) => formatItem(index + 1)).join("");

function formatRelationships(targets) {
  const formatRelationship = ([type, target]) =>
    `<Relationship Id="${type}" Type="${RELATIONSHIP_NAMESPACE}/${type}" Target="${target}"/>`;
  return `<Relationships>${Object.entries(targets).map(formatRelationship).join("")}</Relationships>`;
}

async function createWorkbook(rows, strings = "") {
  const parts = {
    "_rels/.rels": formatRelationships({ officeDocument: "book.xml" }),
    "_rels/book.xml.rels": formatRelationships({
      worksheet: "sheet.xml",
      sharedStrings: "strings.xml",
      styles: "styles.xml",
    }),
    "book.xml": `<workbook xmlns:r="${RELATIONSHIP_NAMESPACE}"><sheets><sheet name="Data" r:id="worksheet"/></sheets></workbook>`,
    "styles.xml": '<styleSheet><cellXfs><xf/><xf numFmtId="14"/><xf numFmtId="4"/></cellXfs></styleSheet>',
    "strings.xml": `<sst>${strings}</sst>`,
    "sheet.xml": `<worksheet><sheetData>${rows}</sheetData></worksheet>`,
  };
  const archive = new ZipArchive();
  for (const [name, text] of Object.entries(parts)) archive.append(text, { name });
  return (await Promise.all([buffer(archive), archive.finalize()]))[0];
}

/** Each row has a date, a unique string, a count, an amount and a formula. */
const formatSalesRow = (n) =>
  `<row r="${n}"><c r="A${n}" s="1"><v>${46_000 + (n % 365)}</v></c><c r="B${n}" t="s"><v>${n - 1}</v></c>` +
  `<c r="C${n}"><v>${n}</v></c><c r="D${n}" s="2"><v>${n / 4}</v></c>` +
  `<c r="E${n}" s="2"><f>C${n}*D${n}</f><v>${(n * n) / 4}</v></c></row>`;

/** One page, whose content is deflated twice. */
function createPdf(content) {
  const stream = deflateSync(deflateSync(content, { level: 1 }));
  const start = `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents 4 0 R>> endobj
4 0 obj <</Length ${stream.length}/Filter[/FlateDecode/FlateDecode]>> stream\n`;
  return Buffer.concat([Buffer.from(start), stream, Buffer.from("\nendstream endobj\ntrailer <</Root 1 0 R>>\n%%EOF")]);
}

/** One interlaced pixel, with `data` as the image data. */
function createPng(data) {
  const encodeUint32 = (value) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const encodeChunk = (type, body) => {
    const typeAndBody = Buffer.concat([Buffer.from(type), body]);
    return [encodeUint32(body.length), typeAndBody, encodeUint32(crc32(typeAndBody))];
  };
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    ...encodeChunk("IHDR", Buffer.from("00000001000000010800000001", "hex")),
    ...encodeChunk("IDAT", deflateSync(data, { level: 1 })),
    ...encodeChunk("IEND", Buffer.alloc(0)),
  ]);
}

/** Returns an empty string if the process has exited. */
function readProcFile(path) {
  try {
    return readFileSync(`/proc/${path}`, "utf8");
  } catch {
    return "";
  }
}

/** Records the CPU time and memory of the CLI and its reader in `usage`. The reader has an empty environment, so no probe. */
function sampleUsage(usage) {
  const listChildPids = (pid) => readProcFile(`${pid}/task/${pid}/children`).split(" ").filter(Boolean);
  const clis = listChildPids(process.pid);
  const readers = clis
    .flatMap(listChildPids)
    .filter((pid) => readProcFile(`${pid}/cmdline`).includes("documents/process.js"));
  for (const pid of [...clis, ...readers]) {
    const [user, system] = readProcFile(`${pid}/stat`).split(") ")[1]?.split(" ").slice(11, 13) ?? [];
    if (user) usage.cpu.set(pid, (Number(user) + Number(system)) / TICKS_PER_SECOND);
  }
  for (const pid of readers) {
    const kibibytes = Number(/VmHWM:\s*(\d+)/.exec(readProcFile(`${pid}/status`))?.[1] ?? 0);
    usage.readerMb = Math.max(usage.readerMb, (kibibytes * 1024) / 1e6);
  }
}

async function measureCase(name, content, checks) {
  const testCase = {
    name: "reads",
    run: 'cp "$INPUT_DIR"/* "$OUTPUT_DIR"',
    files: [name],
    expect: { files: { [name]: checks } },
  };
  const evals = "skills/skill-0/evals";
  const dir = createTempDirectory({
    ...createSkillFiles(0),
    [`${evals}/${name}`]: content,
    [`${evals}/cases.yaml`]: JSON.stringify({ cases: [testCase] }),
  });
  const usage = { readerMb: 0, cpu: new Map() };
  const sampler = setInterval(() => sampleUsage(usage), 10);
  const { stdout, seconds, peakMb } = await runCli(dir, "test --target local --json", {}, [0, 1, 2]);
  clearInterval(sampler);
  const { readerMb } = usage;
  const cpuSeconds = [...usage.cpu.values()].reduce((sum, processSeconds) => sum + processSeconds, 0);
  if (readerMb === 0) exitWithError("the document reader process was not found");
  const [{ status, checks: results }] = JSON.parse(stdout).results;
  return { seconds, cpuSeconds, readerMb, cliMb: peakMb, status, actual: results.at(-1).actual };
}

const largeWorkbook = await createWorkbook(
  repeatText(ROW_COUNT, formatSalesRow),
  repeatText(ROW_COUNT, (n) => `<si><t>Order ${n}</t></si>`),
);
const checks = {
  cells: { [`Data!E${ROW_COUNT}`]: ROW_COUNT ** 2 / 4 },
  contains: [`Order ${ROW_COUNT}`],
  cellErrors: false,
};
const runs = [];
for (let trial = 0; trial < 5; trial += 1) runs.push(await measureCase("large.xlsx", largeWorkbook, checks));
if (runs.some(({ status }) => status !== "passed")) exitWithError("the checks on large.xlsx failed");
const computeMedian = (key) =>
  computePercentile(
    runs.map((measurement) => measurement[key]),
    0.5,
  );
const [seconds, cpuSeconds, readerMb, cliMb] = ["seconds", "cpuSeconds", "readerMb", "cliMb"].map(computeMedian);
reportResult(
  `100,000 cells: ${seconds.toFixed(1)} s for the whole command, and ${cpuSeconds.toFixed(1)} s of CPU`,
  "under 3 s",
  seconds < 3,
);
reportResult(
  `100,000 cells: ${readerMb.toFixed(0)} MB in the reader and ${cliMb.toFixed(0)} MB in the CLI`,
  "under 300 MB each",
  Math.max(readerMb, cliMb) < 300,
);

const HOSTILE_FILES = {
  "expands.xlsx": () => createWorkbook(" ".repeat(200e6)),
  "elements.xlsx": () => createWorkbook("<a/>".repeat(12e6)),
  "expands.pdf": () => createPdf(Buffer.alloc(2e9, " ")),
  "operators.pdf": () => createPdf(Buffer.alloc(400e6, "q Q ")),
  "expands.png": () => createPng(Buffer.alloc(2e9)),
};
for (const [name, createFile] of Object.entries(HOSTILE_FILES)) {
  const { seconds, readerMb, status, actual } = await measureCase(name, await createFile(), {});
  reportResult(
    `${name}: ${seconds.toFixed(1)} s, ${readerMb.toFixed(0)} MB, ${status}: ${actual}`,
    "no pass",
    status !== "passed",
  );
}
