import { toDisplayPath } from "../../base/paths.js";
import { isError } from "../../lint/finding.js";
import type { ContainerSkill } from "../../runtime/index.js";
import { type FindingReport, reportFinding } from "../findings.js";
import type { OperationContext } from "../operation-context.js";
import type { ErrorReport } from "../result.js";
import { type RunReport, reportRun } from "../test/reports.js";
import type { Activity, WatchEvent } from "./events.js";

/** `path` is the skill's directory. It identifies the skill, because saving an invalid SKILL.md can change the name. */
export interface WatchedSkillLocation {
  skill: string;
  path: string;
}

export type ActivityReport = WatchedSkillLocation & Pick<Activity, "phase">;

/** An event as plain data: one line of `watch --json`, without its `target`. */
export type EventReport =
  | { event: "ready"; skills: WatchedSkillLocation[] }
  | (WatchedSkillLocation & { event: "linted"; ok: boolean; findings: FindingReport[] })
  | (WatchedSkillLocation & {
      event: "uploaded";
      draft: ContainerSkill;
      versionId: string;
      digest: string;
      changed: boolean;
    })
  | (WatchedSkillLocation & { event: "tested"; ok: boolean; results: RunReport[] })
  | (Partial<WatchedSkillLocation> & {
      event: "error";
      step: "watch" | "lint" | "upload" | "test";
      error: ErrorReport;
      retrying: boolean;
    });

export function reportEvent(event: WatchEvent, operation: OperationContext): EventReport {
  const { cwd } = operation;
  const replaceDirWithPath = <Item extends { dir: string }>({ dir, ...rest }: Item) => ({
    ...rest,
    path: toDisplayPath(dir, cwd),
  });
  switch (event.event) {
    case "ready":
      return { ...event, skills: event.skills.map(replaceDirWithPath) };
    case "linted":
      return {
        ...replaceDirWithPath(event),
        ok: !event.findings.some(isError),
        findings: event.findings.map((finding) => reportFinding(finding, cwd)),
      };
    case "uploaded":
      return replaceDirWithPath(event);
    case "tested":
      return {
        ...replaceDirWithPath(event),
        ok: event.results.every(({ status, tolerated }) => status === "passed" || tolerated),
        results: event.results.map((result) => reportRun(result, cwd)),
      };
    case "error": {
      const { dir, ...rest } = event;
      return { ...rest, path: dir && toDisplayPath(dir, cwd), error: operation.reportError(event.error) };
    }
  }
}
