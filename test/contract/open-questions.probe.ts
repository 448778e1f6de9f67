import { setTimeout as sleep } from "node:timers/promises";
import { ZipArchive } from "archiver";
import { test as probe } from "vitest";
import { createSkillMd } from "../support/directory.js";
import { createContractContext, findBashResult, formatCommandPrompt, isLive, toSkillReference } from "./support.js";

// Undocumented API behaviour. skillkit works with any answer, so these probes assert nothing: `npm run test:live` prints the answers.
// They run in Vitest so that its cleanup hooks delete the resources that each probe creates, even on failure.

const zipEditedSkill = (context, from: string | RegExp, to: string) =>
  context.zip({ "SKILL.md": createSkillMd(context.name).replace(from, to) });
const tryUpload = async (context, files, options = {}) =>
  context.createSkill(await files, {}, options).then(() => "accepted");
const sendPrompt = (context, skills: object[], extraParams = {}) =>
  context.client.messages.create({ ...context.buildRequest("Say hello. Run nothing.", skills), ...extraParams });

const INVENTORY_COMMANDS = [
  'echo "start: $PWD; node: $(node -v); $(python3 -V); $(grep PRETTY_NAME /etc/os-release)"',
  'for c in git jq npm; do echo "$c: $(command -v $c)"; done',
  'for m in yaml requests; do python3 -c "import $m" 2>/dev/null && echo "$m: yes" || echo "$m: no"; done',
];

const QUESTIONS = {
  "Does a response include the workspace id?": async (context) => String((await context.createSkill())._workspace_id),
  "Which rate limits does a Skills call report?": async (context) => {
    const { headers } = await context.client.skills.list({ limit: 1 }).asResponse();
    return [...headers].filter(([name]) => name.includes("ratelimit")).join("; ") || "none";
  },
  "What is the response to a wrong workspace header?": (context) =>
    context.client.skills.list({ workspace_id: "wrkspc_01AAAAAAAAAAAAAAAAAAAAAA" }).then(() => "accepted"),
  "Does identical content create a new version?": async (context) => {
    const skill = await context.createSkill();
    return String(
      (await context.client.skills.versions.create(skill.id, { files: await context.zip() })).id !==
        skill.latest_version_id,
    );
  },
  "Is an Idempotency-Key honoured?": async (context) => {
    const createSkill = () => context.createSkill(undefined, {}, { headers: { "idempotency-key": context.name } });
    const [first, second] = [await createSkill(), await createSkill()];
    return String(first.id === second.id);
  },
  "Is the newest skill listed first?": async (context) => {
    const [, newer] = [await context.createSkill(), await context.createSkill()];
    return String((await context.client.skills.list({ source: "custom", limit: 1 })).data[0].id === newer.id);
  },
  "Is a zip recognised with neither its name nor its type?": async (context) =>
    tryUpload(context, [new File([await context.createArchive()], "upload")]),
  "May a zip be mixed with loose files?": async (context) =>
    tryUpload(context, [...(await context.zip()), new File(["a"], `${context.name}/a.txt`)]),
  "Is a download byte-identical to the uploaded archive?": async (context) =>
    String((await context.downloadRaw(await context.createSkill())).equals(await context.createArchive())),
  "Is a doubled hyphen in a name rejected?": (context) => tryUpload(context, context.zip({}, `${context.name}--x`)),
  "Is an unknown frontmatter key rejected?": (context) =>
    tryUpload(context, zipEditedSkill(context, "name:", "version: one\nname:")),
  "May a description contain comparison signs?": (context) =>
    tryUpload(context, zipEditedSkill(context, "Handles", "If a < b and b > c -> handles")),
  "Is a description's length in characters, not UTF-16 units or bytes?": (context) =>
    tryUpload(context, zipEditedSkill(context, /Handles.*/, "🍵".repeat(1000))),
  "Are 201 files accepted?": (context) =>
    tryUpload(context, context.zip(Object.fromEntries(Array.from({ length: 200 }, (_, i) => [`f/${i}.txt`, "a"])))),
  "Is a second SKILL.md accepted?": (context) =>
    tryUpload(context, context.zip({ "demo/SKILL.md": createSkillMd("demo") })),
  "Is a nested zip accepted?": async (context) =>
    tryUpload(context, context.zip({ "inner.zip": await context.createArchive() })),
  "Are spaces, accents and + accepted in paths?": (context) => tryUpload(context, context.zip({ "é + a.txt": "a" })),
  "Is a symbolic link accepted?": async (context) => {
    const archive = new ZipArchive()
      .append(createSkillMd(context.name), { name: `${context.name}/SKILL.md` })
      .symlink(`${context.name}/link`, "SKILL.md");
    const [chunks] = await Promise.all([archive.toArray(), archive.finalize()]);
    return tryUpload(context, [new File(chunks, `${context.name}.zip`)]);
  },
  "Is a container returned when no code runs?": async (context) =>
    String(Boolean((await sendPrompt(context, [toSkillReference(await context.createSkill())])).container)),
  "May two skills with the same name be mounted?": async (context) =>
    sendPrompt(context, [
      toSkillReference(await context.createSkill()),
      toSkillReference(await context.createSkill()),
    ]).then(() => "accepted"),
  "What is the response to an unknown container id?": (context) =>
    sendPrompt(context, [], { container: "container_01AAAAAAAAAAAAAAAAAAAAAA" }).then(() => "accepted"),
  "Does closing a stream stop the server's loop, and therefore its billing?": async (context) => {
    const skill = toSkillReference(await context.createSkill());
    const { id } = (await context.client.messages.create(context.buildRequest(formatCommandPrompt("true"), [skill])))
      .container;
    const buildContainerRequest = (text: string) => ({
      ...context.buildRequest(text, [skill]),
      container: { id, skills: [skill] },
    });
    const stream = context.client.messages.stream(
      buildContainerRequest(`${formatCommandPrompt("sleep 5")} Then, in a second call, run: touch /tmp/went-on`),
    );
    stream.on("contentBlock", ({ type }) => type.endsWith("tool_result") && stream.abort());
    await stream.done().catch((error) => stream.aborted || Promise.reject(error));
    await sleep(isLive ? 30_000 : 0);
    const checkResult = findBashResult(
      await context.client.messages.create(buildContainerRequest(formatCommandPrompt("ls /tmp/went-on"))),
    );
    return (
      checkResult &&
      `the loop ${checkResult.return_code === 0 ? "continued" : "stopped"}; only your usage report shows what was billed`
    );
  },
  "What is in the container, are file modes preserved, and is /skills writable?": async (context) => {
    const skill = await context.createSkill(await context.zip({ "run.sh": "#!/bin/sh\n" }));
    const permissionCommands = `cd /skills/${context.name}; test -x run.sh; echo "executable: $((! $?))"; (touch new) 2>/dev/null; echo "writable: $((! $?))"`;
    return findBashResult(
      await context.client.messages.create(
        context.buildRequest(formatCommandPrompt([...INVENTORY_COMMANDS, permissionCommands].join("; ")), [
          toSkillReference(skill),
        ]),
      ),
    )?.stdout;
  },
};

probe.for(Object.entries(QUESTIONS))("%s", async ([question, runProbe]) => {
  const answer = await runProbe(await createContractContext()).catch((error) => {
    // An outage, a rate limit or an invalid key does not answer the question.
    if (![400, 403, 404, 413].includes(error.status)) throw error;
    return `rejected, ${error.status}: ${error.apiMessage}`;
  });
  console.log(`${question}\n  ${(answer?.trim() || "no answer").replaceAll("\n", "\n  ")}`);
});
