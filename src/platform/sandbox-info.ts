/** The Python version of the API's container. */
export const API_PYTHON = "3.11";

/** Identifies the sandbox in which commands ran. */
export interface SandboxInfo {
  /** `target` is the target's own container. */
  name: "bubblewrap" | "docker" | "podman" | "just-bash" | "target";
  /** The Python version, such as "3.11.7", or null if it is unknown. */
  python: string | null;
}

/** Whether `python` has the same major and minor version as `API_PYTHON`. False if `python` is null. */
export function isApiPython(python: string | null): boolean {
  return python !== null && `${python}.`.startsWith(`${API_PYTHON}.`);
}
