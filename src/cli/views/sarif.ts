import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { findRepositoryRoot } from "../../base/git.js";
import { readPackageVersion } from "../../base/package.js";
import { isInside, toDisplayPath } from "../../base/paths.js";
import type { CallerContext } from "../../operations/context.js";
import type { FindingReport, LocationReport } from "../../operations/findings.js";
import { listRules } from "../../operations/rules.js";

/** Converts `findings` to a SARIF 2.1.0 log for code scanning services. */
export async function createSarifLog(context: CallerContext, findings: readonly FindingReport[]) {
  const root = findRepositoryRoot(context.cwd) ?? context.cwd;
  const rules = (await listRules(context, {})).rules.map(({ id, summary, reason, source }) => ({
    id,
    shortDescription: { text: summary },
    fullDescription: { text: reason },
    help: { text: `${reason} Source: ${source}.` },
  }));
  const toSarifLocation = ({ file, line, column, endColumn }: LocationReport) => ({
    physicalLocation: {
      artifactLocation: { uri: toArtifactUri(resolve(context.cwd, file), root) },
      region: { startLine: line, startColumn: column, endColumn },
    },
  });
  const results = findings.map((finding) => ({
    ruleId: finding.rule,
    ruleIndex: rules.findIndex(({ id }) => id === finding.rule),
    level: finding.severity,
    message: { text: `${finding.message}\nhelp: ${finding.help}` },
    locations: [toSarifLocation(finding)],
    relatedLocations: finding.otherPlaces?.map((location, id) => ({ id, ...toSarifLocation(location) })),
  }));
  const tool = { driver: { name: "skillkit", version: readPackageVersion(), rules } };
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [{ tool, columnKind: "utf16CodeUnits", results }],
  };
}

/** Code scanning resolves URIs against the repository `root`, regardless of the directory that lint ran in. */
function toArtifactUri(file: string, root: string): string {
  if (!isInside(root, file)) return pathToFileURL(file).href;
  return toDisplayPath(file, root).split("/").map(encodeURIComponent).join("/");
}
