import { expect, test } from "vitest";
import { createSkillMd } from "../support/directory.js";
import { createContractContext, matchApiError } from "./support.js";

test("a zip creates a skill, its version has the skill's name, and each upload updates latest", async () => {
  const { client, name, createSkill, zip } = await createContractContext();
  const skill = await createSkill();
  expect(skill).toMatchObject({ type: "skill", display_name: name, source: { type: "custom" } });
  expect(skill.created_at).toMatch(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$/);
  const second = await client.skills.versions.create(skill.id, { files: await zip({ "a.txt": "a" }) });
  expect(second).toMatchObject({
    type: "skill_version",
    skill_id: skill.id,
    name,
    id: expect.stringMatching(/^skver_\w+$/),
  });
  expect((await client.skills.retrieve(skill.id)).latest_version_id).toBe(second.id);
  expect(await client.skills.versions.retrieve("latest", { skill_id: skill.id })).toEqual(second);
});

test("names and display names need not be unique, and a new skill is listed immediately", async () => {
  const { client, name, createSkill } = await createContractContext();
  const display_name = `skillkit draft: ${name} (someone@host)`;
  const createdSkills = [
    await createSkill(undefined, { display_name }),
    await createSkill(undefined, { display_name }),
  ];
  const listedSkills = [];
  for await (const skill of client.skills.list({ source: "custom", limit: 1000 })) listedSkills.push(skill);
  expect(
    listedSkills
      .filter((skill) => skill.display_name === display_name)
      .map(({ id }) => id)
      .sort(),
  ).toEqual(createdSkills.map(({ id }) => id).sort());
});

test("versions are listed newest first, with pagination", async () => {
  const { client, createSkill, zip } = await createContractContext();
  const skill = await createSkill();
  const ids = [skill.latest_version_id];
  for (const text of ["b", "c"])
    ids.unshift((await client.skills.versions.create(skill.id, { files: await zip({ "a.txt": text }) })).id);
  const first = await client.skills.versions.list(skill.id, { limit: 2 });
  const second = await client.skills.versions.list(skill.id, { limit: 2, page: first.next_page });
  expect([[...first.data, ...second.data].map(({ id }) => id), second.next_page]).toEqual([ids, null]);
  for (const query of [{ limit: 0 }, { limit: 1001 }, { page: "nonsense" }, { source: "nonsense" }]) {
    await expect(client.skills.list(query)).rejects.toMatchObject(matchApiError(400));
  }
});

test("a download returns the uploaded files, whether zipped or individual, unless it is a 403", async (context) => {
  const { name, createSkill, zip, download } = await createContractContext();
  const tree = { "SKILL.md": createSkillMd(name), "notes/a.txt": "hi\r\n" };
  const individualFiles = Object.entries(tree).map(([path, text]) => new File([text], `${name}/${path}`));
  for (const files of [await zip(tree), individualFiles]) {
    const downloadedFiles = await download(await createSkill(files)).catch((error) =>
      error.status === 403 ? context.skip("this credential may not download") : Promise.reject(error),
    );
    expect(Object.fromEntries(downloadedFiles.map(({ path, content }) => [path, content.toString()]))).toEqual(tree);
  }
});

test("deleting the newest version reverts latest, the only version cannot be deleted, and deleting a skill deletes its versions", async () => {
  const { client, createSkill, zip } = await createContractContext();
  const { id: skill_id, latest_version_id: first } = await createSkill();
  const { versions } = client.skills;
  const addVersion = async () => (await versions.create(skill_id, { files: await zip({ "a.txt": "a" }) })).id;
  const second = await addVersion();
  await expect(versions.delete("latest", { skill_id })).rejects.toMatchObject(matchApiError(400));
  await versions.delete(second, { skill_id });
  expect((await client.skills.retrieve(skill_id)).latest_version_id).toBe(first);
  await expect(versions.retrieve(second, { skill_id })).rejects.toMatchObject(matchApiError(404));
  await expect(versions.delete(second, { skill_id })).rejects.toMatchObject(matchApiError(404));
  await expect(versions.retrieve("1759178010641129", { skill_id })).rejects.toMatchObject(matchApiError(400));
  await expect(versions.delete(first, { skill_id })).rejects.toMatchObject(matchApiError(400));

  await addVersion();
  await client.skills.delete(skill_id);
  for (const sendRequest of [
    () => client.skills.retrieve(skill_id),
    () => versions.list(skill_id),
    addVersion,
    () => client.skills.delete(skill_id),
  ]) {
    await expect(sendRequest()).rejects.toMatchObject({ ...matchApiError(404), type: "not_found_error" });
  }
});

test("a version cannot change the name", async () => {
  const { client, name, createSkill, zip } = await createContractContext();
  const { id } = await createSkill();
  await expect(client.skills.versions.create(id, { files: await zip({}, `${name}-2`) })).rejects.toMatchObject(
    matchApiError(400),
  );
});

test.for([
  ["a reserved word", (text) => text.replace("name: ", "name: claude-")],
  ["a capital", (text) => text.replace("name: s", "name: S")],
  ["a name of over 64 characters", (text) => text.replace("name: ", `name: ${"a".repeat(64)}`)],
  ["no description", (text) => text.replace(/description.*\n/, "")],
  ["a description of over 1,024 characters", (text) => text.replace("Handles", "a".repeat(1024))],
  ["an XML tag", (text) => text.replace("Handles", "Handles <file>")],
  ["a byte-order mark", (text) => `\ufeff${text}`],
  ["no frontmatter", () => "# Title\n"],
])("SKILL.md with %s is rejected", async ([, corrupt]) => {
  const { name, createSkill, zip } = await createContractContext();
  await expect(createSkill(await zip({ "SKILL.md": corrupt(createSkillMd(name)) }))).rejects.toMatchObject({
    ...matchApiError(400),
    type: "invalid_request_error",
  });
});

test("an upload with no SKILL.md, an invalid display name or over 30 MB is rejected", async () => {
  const { name, createSkill } = await createContractContext();
  await expect(createSkill([new File(["a"], `${name}/a.txt`)])).rejects.toMatchObject(matchApiError(400));
  for (const display_name of ["a".repeat(256), "a\nb"])
    await expect(createSkill(undefined, { display_name })).rejects.toMatchObject(matchApiError(400));
  const oversizedFiles = [
    new File([createSkillMd(name)], `${name}/SKILL.md`),
    new File([Buffer.alloc(31_900_000)], `${name}/a.bin`),
  ];
  await expect(createSkill(oversizedFiles)).rejects.toMatchObject({ status: expect.toBeOneOf([400, 413]) });
});
