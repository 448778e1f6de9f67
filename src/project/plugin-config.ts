import * as v from "valibot";
import { defineDictionary, defineStrictObject, describeOptional } from "../base/schema.js";
import { MAX_PLUGIN_DESCRIPTION_LENGTH } from "../platform/plugin-limits.js";

/** A name that Claude Code, the Admin API and Agent Plugins all accept. It is also used as a directory name. */
export const PluginName = v.pipe(
  v.string(),
  v.regex(
    /^(?=.{1,64}$)[a-z0-9]+(?:-[a-z0-9]+)*$/,
    "should be at most 64 characters of a-z, 0-9 and single inner hyphens",
  ),
);

/** Looser than `PluginName`, because an adopted marketplace keeps the name that its users added it under. */
export const MarketplaceName = v.pipe(
  v.string(),
  v.regex(/^[A-Za-z0-9][\w.-]{0,63}$/, "should be up to 64 letters, digits and . _ -, starting with a letter or digit"),
);

/** A normalized POSIX path that cannot leave its base directory. */
export const RelativePath = v.pipe(
  v.string(),
  v.regex(
    /^(?!(?:.*\/)?\.{1,2}(?:\/|$))[^/\\:]+(?:\/[^/\\:]+)*$/,
    "should be a relative path with forward slashes and no . or .. segment, such as tools/shared",
  ),
);

/** Arbitrary JSON fields, which are copied to a Claude Code manifest unchanged. */
export const JsonFields = defineDictionary(v.string(), v.unknown());

const NonEmptyString = v.pipe(v.string(), v.regex(/\S/, "should not be empty"));
const HttpUrl = v.pipe(
  v.string(),
  v.regex(/^https?:\/\/[^\s/]+\S*$/, "should be a full URL, such as https://example.com"),
);
const Description = v.pipe(
  NonEmptyString,
  v.maxLength(MAX_PLUGIN_DESCRIPTION_LENGTH, `should be at most ${MAX_PLUGIN_DESCRIPTION_LENGTH} characters`),
);
const Person = defineStrictObject({
  name: NonEmptyString,
  email: v.optional(NonEmptyString),
  url: v.optional(HttpUrl),
});

export const PluginConfig = defineStrictObject({
  skills: v.pipe(
    v.array(NonEmptyString),
    v.description("The plugin's skills, by name or glob. A leading ! excludes skills."),
  ),
  description: v.optional(Description),
  folder: v.optional(
    v.pipe(
      NonEmptyString,
      v.description("The directory with the plugin's commands, agents and hooks, relative to the project root."),
    ),
  ),
  include: describeOptional(v.array(RelativePath), "The files and directories of `folder` that ship. Default: all."),
  author: v.optional(v.pipe(Person, v.description("Default: the marketplace's owner."))),
  homepage: v.optional(HttpUrl),
  repository: v.optional(NonEmptyString),
  license: v.optional(NonEmptyString),
  keywords: v.optional(v.array(NonEmptyString)),
  manifest: describeOptional(JsonFields, "Additional fields of its plugin.json."),
  entry: describeOptional(JsonFields, "Additional fields of its entry in marketplace.json."),
});

export const MarketplaceConfig = defineStrictObject({
  name: MarketplaceName,
  owner: Person,
  description: v.optional(Description),
  directory: describeOptional(
    RelativePath,
    "The output directory for packed plugins, relative to the marketplace root. Default: plugins.",
  ),
  manifest: describeOptional(JsonFields, "Additional top-level fields of marketplace.json."),
  entries: describeOptional(
    v.array(v.looseObject({ name: NonEmptyString })),
    "Additional entries, copied to marketplace.json unchanged.",
  ),
});

export type PluginConfig = v.InferOutput<typeof PluginConfig>;
export type MarketplaceConfig = v.InferOutput<typeof MarketplaceConfig>;
