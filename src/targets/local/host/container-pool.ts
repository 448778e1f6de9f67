import type { SkillVersion } from "@anthropic-ai/sdk/resources/skills/index";
import type { ProcessEnv } from "../../../base/context.js";
import type { Container, ContainerInput } from "../../../sandbox/container.js";
import { ApiError } from "../api-error.js";
import type { IdGenerator } from "../ids.js";
import type { SkillStore } from "../skill-store.js";
import type { MessagesRequest, SkillReference } from "./request.js";

export const IDLE_LIFETIME_MS = 3_600_000;
/** Idle containers are limited because each holds a copy of its skills on disk. The limit is higher than the number of runs that can be waiting for their next turn at once. */
const MAX_IDLE_CONTAINERS = 100;

/** The container behind a Messages API container id. Its sandbox is opened lazily, on the first tool call. */
export class HostedContainer {
  readonly id: string;
  readonly skills: readonly SkillVersion[];
  state: "busy" | "paused" | "idle" = "busy";
  lastUsedAt = Date.now();
  private readonly store: SkillStore;
  private readonly processEnv: ProcessEnv;
  private readonly inputs = new Map<string, ContainerInput | "delivered">();
  private containerPromise: Promise<Container> | undefined;

  constructor(id: string, skills: readonly SkillVersion[], store: SkillStore, processEnv: ProcessEnv) {
    this.id = id;
    this.skills = skills;
    this.store = store;
    this.processEnv = processEnv;
  }

  /** Queues an input file, unless `fileId` was already added. Every request repeats the conversation's uploads, and copying a file again would overwrite a command's changes to it. */
  addInput(fileId: string, input: ContainerInput): void {
    if (!this.inputs.has(fileId)) this.inputs.set(fileId, input);
  }

  async ensureOpen(): Promise<Container> {
    this.containerPromise ??= this.open();
    const container = await this.containerPromise;
    for (const [fileId, input] of this.inputs) {
      if (input !== "delivered") await container.addInputs([input]);
      this.inputs.set(fileId, "delivered");
    }
    return container;
  }

  async close(): Promise<void> {
    await (await this.containerPromise?.catch(() => undefined))?.close();
  }

  private async open(): Promise<Container> {
    const { openContainer } = await import("../../../sandbox/container.js");
    const skills = this.skills.map(async (version) => ({
      name: version.name,
      files: await this.store.readFiles(version),
    }));
    return openContainer({ skills: await Promise.all(skills), inputs: [] }, this.processEnv);
  }
}

/** The containers of this process. None outlives the process. */
export class ContainerPool {
  private readonly containersById = new Map<string, HostedContainer>();
  private readonly store: SkillStore;
  private readonly processEnv: ProcessEnv;
  private readonly ids: IdGenerator;

  constructor(store: SkillStore, ids: IdGenerator, processEnv: ProcessEnv) {
    this.store = store;
    this.processEnv = processEnv;
    this.ids = ids;
  }

  acquire(requested: MessagesRequest["container"]): HostedContainer {
    const skills = requested?.skills?.map((reference) => this.resolveSkillVersion(reference));
    if (skills && new Set(skills.map(({ name }) => name)).size < skills.length) {
      throw new ApiError(400, "container.skills: two skills have the same name");
    }
    if (!requested?.id) {
      const container = new HostedContainer(this.ids.generate("container"), skills ?? [], this.store, this.processEnv);
      this.containersById.set(container.id, container);
      return container;
    }
    const container = this.containersById.get(requested.id);
    if (!container)
      throw new ApiError(
        400,
        `Container ${requested.id} has expired: a local container ends with the process that created it.`,
      );
    if (skills?.some(({ id }) => !container.skills.some((mountedSkill) => mountedSkill.id === id))) {
      throw new ApiError(400, "The local target cannot add skills to a container; leave out container.id.");
    }
    container.state = "busy";
    return container;
  }

  async release(container: HostedContainer, isPaused: boolean): Promise<void> {
    container.state = isPaused ? "paused" : "idle";
    container.lastUsedAt = Date.now();
    const inactiveContainers = [...this.containersById.values()]
      .filter(({ state }) => state !== "busy")
      .sort((a, b) => b.lastUsedAt - a.lastUsedAt);
    const excessContainers = inactiveContainers.filter(({ state }) => state === "idle").slice(MAX_IDLE_CONTAINERS);
    await this.discard([
      ...excessContainers,
      ...inactiveContainers.filter(({ lastUsedAt }) => Date.now() - lastUsedAt > IDLE_LIFETIME_MS),
    ]);
  }

  close(): Promise<void> {
    return this.discard([...this.containersById.values()]);
  }

  private async discard(containers: HostedContainer[]): Promise<void> {
    for (const { id } of containers) this.containersById.delete(id);
    await Promise.all(containers.map((container) => container.close()));
  }

  private resolveSkillVersion({ type, skill_id, version }: SkillReference): SkillVersion {
    if (type === "anthropic") throw new ApiError(400, `The local target does not have Anthropic's skill ${skill_id}.`);
    const skillVersion = this.store.findVersion(skill_id, version);
    if (!skillVersion) throw new ApiError(400, `container.skills: skill ${skill_id} version ${version} not found`);
    return skillVersion;
  }
}
