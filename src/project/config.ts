import { join } from "node:path";
import * as v from "valibot";
import { validateWithCoercion } from "../base/coerce.js";
import { SkillkitError } from "../base/error.js";
import { parseJson } from "../base/json.js";
import { existsNoFollow } from "../base/paths.js";
import { type DataSource, defineDictionary, defineFormatVersion, defineStrictObject } from "../base/schema.js";
import { suggestAlternatives } from "../base/suggest.js";
import { readTextFile } from "../base/text.js";
import { SHIP_SURFACES } from "../platform/surfaces.js";
import { LintConfig } from "./lint-config.js";
import { CONFIG_FILE, EnvironmentName, SetName, TargetName } from "./names.js";
import { MarketplaceConfig, PluginConfig, PluginName } from "./plugin-config.js";
import { TestConfig } from "./test-config.js";

const Token = v.pipe(v.string(), v.regex(/^\w[\w.-]*$/, "should contain only letters, digits, and . _ -"));

// There is deliberately no URL key: a cloned project must not be able to send the API key to another host.
const TargetConfig = defineStrictObject({
  workspaceId: v.optional(v.pipe(Token, v.description("The id of this target's API workspace."))),
  profile: v.optional(v.pipe(Token, v.description("The SDK profile with this target's credentials."))),
});

const EnvironmentConfig = defineStrictObject({
  target: v.optional(
    v.pipe(TargetName, v.description("The target of this environment's pins, so that --env does not need --target.")),
  ),
  requireTests: v.optional(
    v.pipe(
      v.union(
        [
          v.boolean(),
          defineStrictObject({
            except: v.pipe(
              v.array(v.string()),
              v.description("Skills that are exempt from requireTests, by name or glob."),
            ),
          }),
        ],
        'should be true, false or { "except": ["a-skill"] }',
      ),
      v.description("Pin a version only if it has passed every case in the current suite."),
    ),
  ),
});

const SetMember = v.pipe(
  v.string(),
  v.regex(
    /^(?:(?!anthropic:).+|anthropic:[a-z0-9-]+@(?!latest$)[\w.-]+)$/,
    "should be a name, a glob, or one of Anthropic's skills at a fixed version, as in anthropic:xlsx@20251013",
  ),
);

const ShipKey = v.pipe(
  v.string(),
  v.regex(/^[^!\s]/, "should be a name or a glob; for an exception, add a separate entry for that skill"),
);

const ShipSurfaces = v.pipe(
  v.array(v.picklist(SHIP_SURFACES), 'should be a list, such as ["claude-code"]'),
  v.minLength(1, 'is empty; to exclude a skill, use "!" under "skills"'),
);

export const Config = defineStrictObject({
  $schema: v.optional(v.string()),
  configVersion: v.optional(defineFormatVersion(1)),
  skills: v.optional(
    v.pipe(v.array(v.string()), v.description("Globs for the project's skills, relative to the project root.")),
  ),
  targets: v.optional(defineDictionary(TargetName, TargetConfig)),
  environments: v.optional(defineDictionary(EnvironmentName, EnvironmentConfig)),
  sets: v.optional(
    v.pipe(defineDictionary(SetName, v.array(SetMember)), v.description("The skills that each application mounts.")),
  ),
  ship: v.optional(
    v.pipe(
      defineDictionary(ShipKey, ShipSurfaces),
      v.description("The surfaces that skills ship to, by skill name or glob. Default: the API."),
    ),
  ),
  plugins: v.optional(
    v.pipe(defineDictionary(PluginName, PluginConfig), v.description("The plugins to build from pins.")),
  ),
  marketplace: v.optional(v.pipe(MarketplaceConfig, v.description("The marketplace that lists the plugins."))),
  lint: v.optional(LintConfig),
  test: v.optional(TestConfig),
});

export type Config = v.InferOutput<typeof Config>;

const MAX_CONFIG_BYTES = 1_000_000;

export function readConfig(root: string, cwd: string): Config {
  if (!existsNoFollow(join(root, CONFIG_FILE))) return {};
  const { data, source } = parseConfig(root, cwd);
  const config = validateWithCoercion(Config, data, source);
  validateTargets(config, join(root, CONFIG_FILE));
  return config;
}

function validateTargets({ targets = {}, environments = {} }: Config, file: string): void {
  const targetNames = ["anthropic", ...Object.keys(targets)];
  for (const [env, { target }] of Object.entries(environments)) {
    if (target === undefined || targetNames.includes(target)) continue;
    throw new SkillkitError(
      "config-invalid",
      `${CONFIG_FILE}: environments.${env}.target is "${target}", which is not defined under "targets"`,
      {
        help: suggestAlternatives(target, targetNames),
        location: { file },
      },
    );
  }
}

/** Parses the config without validating it. `source` maps key paths to file positions. */
export function parseConfig(root: string, cwd: string): { data: unknown; source: DataSource } {
  const source = { file: join(root, CONFIG_FILE), code: "config-invalid", cwd, allowJsonc: true } as const;
  return parseJson(readTextFile(source, MAX_CONFIG_BYTES), source);
}
