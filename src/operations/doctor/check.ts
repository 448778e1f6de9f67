export interface DoctorCheck {
  /**
   * `libraries`: script dependencies missing from the sandbox. `imports`: imports that may be missing from the API's container.
   * `ship` is listed only if the config has that key, and `organisation` only if the project has plugins.
   */
  check:
    | "project"
    | "skills"
    | "target"
    | "lockfile"
    | "credentials"
    | "workspace"
    | "ship"
    | "organisation"
    | "sandbox"
    | "libraries"
    | "imports";
  /** `skipped`: the check did not run, because of an earlier failure or `offline`. */
  status: "ok" | "warning" | "problem" | "skipped";
  message: string;
  help?: string;
  /** For `libraries` and `imports`: each module, package or program that the message names, with the skills that use it. */
  missing?: { name: string; skills: string[] }[];
}

export type CheckResult = Omit<DoctorCheck, "check">;

export const createOkResult = (message: string): CheckResult => ({ status: "ok", message });
export const createWarningResult = (message: string, help: string): CheckResult => ({
  status: "warning",
  message,
  help,
});
