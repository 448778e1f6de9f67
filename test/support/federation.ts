import { createApiError, type startWorkspace } from "./server.js";

const GITHUB_REQUEST_TOKEN = "dummy-github-request-token";

/**
 * Adds two routes to a loopback workspace: the token exchange, which accepts each identity token once, and the
 * identity token endpoint of a GitHub Actions runner.
 */
export function addFederation(api: Awaited<ReturnType<typeof startWorkspace>>) {
  const state = { exchanges: [], audiences: [] as string[], expiresInSeconds: 600 };
  const { respond } = api;
  api.respond = async (request) => {
    const { pathname, searchParams } = new URL(request.url);
    if (pathname === "/github/token") {
      if (request.headers.get("authorization") !== `Bearer ${GITHUB_REQUEST_TOKEN}`)
        return createApiError(403, "forbidden");
      return Response.json({ value: `github.token.${state.audiences.push(searchParams.get("audience"))}` });
    }
    if (pathname !== "/v1/oauth/token") return respond(request);
    const body = await request.json();
    const isReused = state.exchanges.some(({ assertion }) => assertion === body.assertion);
    state.exchanges.push(body);
    if (isReused) return createApiError(401, "authentication_error");
    const token = { access_token: api.env.ANTHROPIC_API_KEY, token_type: "Bearer", expires_in: state.expiresInSeconds };
    return Response.json(token);
  };
  return Object.assign(state, {
    ruleEnv: { ANTHROPIC_FEDERATION_RULE_ID: "fdrl_01", ANTHROPIC_ORGANIZATION_ID: "org-01" },
    /** The environment variables that the runner sets in a job with `id-token: write`. */
    githubEnv: {
      ACTIONS_ID_TOKEN_REQUEST_URL: `${api.url}/github/token?api-version=2.0`,
      ACTIONS_ID_TOKEN_REQUEST_TOKEN: GITHUB_REQUEST_TOKEN,
    },
  });
}
