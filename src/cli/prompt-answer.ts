import { createDeclinedError } from "../base/error.js";

const SHOW_CURSOR = "\x1b[?25h";

/** Returns the answer to `prompt`, and throws if the user cancels. After Ctrl-D, `prompt` never settles, so `beforeExit` detects that case. */
export async function waitForAnswer<Answer>(prompt: Promise<Answer>): Promise<Exclude<Answer, symbol>> {
  const answer = await new Promise<Answer>((resolve, reject) => {
    const onBeforeExit = () => {
      process.stderr.write(`${SHOW_CURSOR}\n`);
      reject(createDeclinedError());
    };
    process.once("beforeExit", onBeforeExit);
    prompt.finally(() => process.off("beforeExit", onBeforeExit)).then(resolve, reject);
  });
  // Clack resolves a cancelled prompt with a symbol.
  if (typeof answer === "symbol") throw createDeclinedError();
  return answer as Exclude<Answer, symbol>;
}
