import { Hono } from "hono";
import type { Project } from "../../project/project.js";
import { AgentStore } from "./agent-store.js";
import { ApiError, toApiError } from "./api-error.js";
import { BatchStore } from "./batch-store.js";
import { FileStore } from "./file-store.js";
import { MessagesHost } from "./host/host.js";
import type { ModelClient } from "./host/model.js";
import { IdGenerator, LOCAL_ID_MARKER } from "./ids.js";
import { Organisation, type OrganisationOptions } from "./plugins/organisation.js";
import { RecordStore } from "./record-store.js";
import { createAgentRoutes } from "./routes/agents.js";
import { createBatchRoutes } from "./routes/batches.js";
import { createFileRoutes } from "./routes/files.js";
import { createMessageRoutes } from "./routes/messages.js";
import { createOrganisationRoutes } from "./routes/organisation.js";
import { createSkillRoutes } from "./routes/skills.js";
import { SkillStore } from "./skill-store.js";

export interface LocalApiOptions {
  /** Replaces `local` in generated ids. Ids without the `local` marker are allowed in committed lockfiles. */
  idMark?: string;
  /** Answers prompts. If it is undefined, the Messages routes return 400. */
  model?: ModelClient;
  organisation?: OrganisationOptions;
}

export interface LocalApi {
  fetch(request: Request): Promise<Response>;
  organisation: Organisation;
  /** Stops running batches and closes all containers. */
  close(): Promise<void>;
}

/** Creates the local target: an implementation of the API's routes, backed by the project's `.skillkit/` directory. */
export function createLocalApi(project: Project, options: LocalApiOptions = {}): LocalApi {
  const disk = new RecordStore(project);
  const ids = new IdGenerator(options.idMark ?? LOCAL_ID_MARKER);
  const skills = new SkillStore(disk, ids);
  const files = new FileStore(disk, ids);
  const host = new MessagesHost({ skills, files, ids, model: options.model, processEnv: project.processEnv });
  const batches = new BatchStore(disk, ids, host);
  const organisation = new Organisation(disk, ids, options.organisation);

  const app = new Hono<{ Variables: { requestId: string } }>()
    .use(async (c, next) => {
      c.set("requestId", ids.generate("req"));
      await next();
      c.header("request-id", c.get("requestId"));
      c.header("anthropic-workspace-id", ids.workspaceId);
    })
    .route("/v1/skills", createSkillRoutes(skills))
    .route("/v1/agents", createAgentRoutes(new AgentStore(disk, ids), skills))
    // The local target never runs agents, so it has no deployments.
    .get("/v1/deployments", (c) => c.json({ data: [], next_page: null }))
    .route("/v1/organizations", createOrganisationRoutes(organisation))
    .route("/v1/files", createFileRoutes(files))
    .route("/v1/messages/batches", createBatchRoutes(batches))
    .route("/v1/messages", createMessageRoutes(host))
    .notFound((c) => {
      const apiError = new ApiError(404, `The local target has no route ${c.req.method} ${c.req.path}`);
      return Response.json(apiError.toResponseBody(c.get("requestId")), { status: 404 });
    })
    .onError((error, c) => {
      const apiError = toApiError(error);
      return Response.json(apiError.toResponseBody(c.get("requestId")), {
        status: apiError.status,
        headers: apiError.headers,
      });
    });

  return {
    fetch: async (request) => app.fetch(request),
    organisation,
    async close() {
      await batches.close();
      await host.close();
    },
  };
}
