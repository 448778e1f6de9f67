/** The products in which a skill can run. Each has its own frontmatter keys and limits. */
export const SURFACES = ["api", "claude-ai", "claude-code", "spec"] as const;
export type Surface = (typeof SURFACES)[number];

/** The surfaces that a skill can be released to. `spec` is only a rule set for lint. */
export const SHIP_SURFACES = ["api", "claude-ai", "claude-code"] as const satisfies Surface[];
export type ShipSurface = (typeof SHIP_SURFACES)[number];
