// Usage: node app.mjs <lockfile> <prompt>
import { readFileSync } from "node:fs";
import Anthropic from "@anthropic-ai/sdk";
import { containerSkills } from "skillkit-cli/runtime";

const [lockfilePath, prompt] = process.argv.slice(2);
const lockfile = JSON.parse(readFileSync(lockfilePath, "utf8"));

// The SDK reads ANTHROPIC_BASE_URL and ANTHROPIC_API_KEY, so this is the same code in production.
const message = await new Anthropic().messages.create({
  model: process.env.MODEL ?? "claude-sonnet-5-5",
  max_tokens: 16_000,
  cache_control: { type: "ephemeral" },
  container: { skills: containerSkills(lockfile, { env: "production" }) },
  tools: [{ type: "code_execution_20250825", name: "code_execution" }],
  messages: [{ role: "user", content: prompt }],
});

for (const block of message.content) {
  if (block.type === "text") console.log(block.text);
}
