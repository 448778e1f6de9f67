import { afterEach, beforeEach, describe, inject, onTestFinished, vi } from "vitest";
import { type ContainerInput, openContainer } from "../../src/sandbox/container.js";
import { detectSandbox } from "../../src/sandbox/detect.js";

declare module "vitest" {
  export interface ProvidedContext {
    /** Provided by `npm run test:sandbox`: the environment variables that select each sandbox that it has set up. */
    sandboxes?: Record<string, Record<string, string>>;
  }
}

export const hasBubblewrap = (await detectSandbox(process.env)).kind === "bubblewrap";

/** Whether the sandboxes have the API's libraries. If so, no sandbox may be skipped. */
export const isSetUp = inject("sandboxes") !== undefined;

const SANDBOXES = inject("sandboxes") ?? { bubblewrap: {}, "just-bash": {} };

export function getSandboxEnv(kind: string): Record<string, string> {
  return { ...SANDBOXES[kind], SKILLKIT_SANDBOX: kind };
}

/** Calls `defineTests` in one `describe` block per sandbox. */
export function describeEachSandbox(defineTests: (kind: string) => void): void {
  for (const kind of Object.keys(SANDBOXES)) {
    describe.skipIf(kind === "bubblewrap" && !hasBubblewrap && !isSetUp)(`in ${kind}`, () => {
      beforeEach(() => {
        for (const [name, value] of Object.entries(getSandboxEnv(kind))) vi.stubEnv(name, value);
      });
      afterEach(() => void vi.unstubAllEnvs());
      defineTests(kind);
    });
  }
}

/** Opens a container with one skill, `tea`, and closes it when the test ends. */
export async function openTestContainer(skillFiles: Record<string, string> = {}, inputs: ContainerInput[] = []) {
  const files = Object.entries(skillFiles).map(([path, text]) => ({
    path,
    content: Buffer.from(text),
    executable: text.startsWith("#!"),
  }));
  const container = await openContainer({ skills: [{ name: "tea", files }], inputs }, process.env);
  onTestFinished(() => container.close());
  return container;
}
