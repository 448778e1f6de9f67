import { describeStep, isToolStep, type Step, type ToolStep } from "../../trace/steps.js";
import { type Markup, markup } from "./markup.js";
import type { PreviewRenderer } from "./previews/previews.js";

/** Renders the model's messages and tool calls, and the user's messages after the first turn. */
export function renderTimeline(steps: readonly Step[], previews: PreviewRenderer): Markup {
  let turn = 1;
  const items = steps.map((step) => {
    if (isToolStep(step)) return renderToolCall(step, previews);
    const message = previews.renderText(step.text, "message");
    return step.kind === "user"
      ? markup`<li class="user"><span class="tag accent">turn ${++turn}: the user</span>${message}</li>`
      : markup`<li>${message}</li>`;
  });
  return markup`<ol class="timeline">${items}</ol>`;
}

function renderToolCall(step: ToolStep, previews: PreviewRenderer): Markup {
  const failure = step.error ?? (step.exitCode ? `exit code ${step.exitCode}` : undefined);
  // The content of a viewed or written file is long and rarely relevant, so it goes behind a button.
  const content = step.kind === "view" && !failure ? step.output : step.change?.after;
  const output = content
    ? previews.renderTextButton(content, "Show file", step.input)
    : previews.renderText(step.output);
  return markup`<li class="call">${previews.renderText(describeStep(step), "command")}${output}${failure && markup`<p class="failed">${failure}</p>`}</li>`;
}
