import type { Rule } from "../rule.js";
import { allowedToolsBroad } from "./allowed-tools-broad.js";
import { allowedToolsFormat } from "./allowed-tools-format.js";
import { bodySize } from "./body-size.js";
import { bundleFileCount } from "./bundle-file-count.js";
import { bundleNestedZip } from "./bundle-nested-zip.js";
import { bundleSize } from "./bundle-size.js";
import { casesInvalid } from "./cases-invalid.js";
import { createCommentInvalidRule } from "./comment-invalid.js";
import { compatibilityLength } from "./compatibility-length.js";
import { containerGit } from "./container-git.js";
import { containerHostPath } from "./container-host-path.js";
import { containerImport } from "./container-import.js";
import { containerInstall } from "./container-install.js";
import { containerNetwork } from "./container-network.js";
import { containerSubstitution } from "./container-substitution.js";
import { descriptionBudget } from "./description-budget.js";
import { descriptionLength } from "./description-length.js";
import { descriptionMissing } from "./description-missing.js";
import { descriptionSimilar } from "./description-similar.js";
import { descriptionTrigger } from "./description-trigger.js";
import { descriptionXml } from "./description-xml.js";
import { fileDropped } from "./file-dropped.js";
import { fileEncoding } from "./file-encoding.js";
import { fileStandIn } from "./file-stand-in.js";
import { fileSymlink } from "./file-symlink.js";
import { fileUnparsed } from "./file-unparsed.js";
import { fileUnreadable } from "./file-unreadable.js";
import { fileUnreferenced } from "./file-unreferenced.js";
import { frontmatterCutShort } from "./frontmatter-cut-short.js";
import { frontmatterDroppedKey } from "./frontmatter-dropped-key.js";
import { frontmatterInvalid } from "./frontmatter-invalid.js";
import { frontmatterType } from "./frontmatter-type.js";
import { frontmatterUnknownKey } from "./frontmatter-unknown-key.js";
import { importUnreachable } from "./import-unreachable.js";
import { invisibleCharacter } from "./invisible-character.js";
import { mergeConflict } from "./merge-conflict.js";
import { nameDuplicate } from "./name-duplicate.js";
import { nameDirectory } from "./name-folder.js";
import { nameFormat } from "./name-format.js";
import { nameMissing } from "./name-missing.js";
import { nameReserved } from "./name-reserved.js";
import { pathCharacters } from "./path-characters.js";
import { pathCollision } from "./path-collision.js";
import { pathUnsafe } from "./path-unsafe.js";
import { referenceAnchor } from "./reference-anchor.js";
import { referenceCase } from "./reference-case.js";
import { referenceIgnored } from "./reference-ignored.js";
import { referenceMissing } from "./reference-missing.js";
import { referenceOutside } from "./reference-outside.js";
import { referenceSeparator } from "./reference-separator.js";
import { scriptFormat } from "./script-format.js";
import { secret } from "./secret.js";
import { secretFile } from "./secret-file.js";
import { secretUnshipped } from "./secret-unshipped.js";
import { skillFileExtra } from "./skill-file-extra.js";
import { skillFileName } from "./skill-file-name.js";
import { substitutionUnintended } from "./substitution-unintended.js";
import { templatePlaceholder } from "./template-placeholder.js";
import { templateUnedited } from "./template-unedited.js";

const SKILL_RULES: Rule[] = [
  skillFileName,
  skillFileExtra,
  fileUnreadable,
  fileSymlink,
  fileStandIn,
  fileEncoding,
  scriptFormat,
  mergeConflict,
  frontmatterInvalid,
  frontmatterType,
  frontmatterCutShort,
  frontmatterUnknownKey,
  frontmatterDroppedKey,
  nameMissing,
  nameFormat,
  nameReserved,
  nameDirectory,
  nameDuplicate,
  descriptionMissing,
  descriptionLength,
  descriptionXml,
  descriptionTrigger,
  descriptionSimilar,
  descriptionBudget,
  compatibilityLength,
  allowedToolsFormat,
  allowedToolsBroad,
  referenceMissing,
  referenceCase,
  referenceOutside,
  referenceIgnored,
  referenceSeparator,
  referenceAnchor,
  fileUnreferenced,
  fileUnparsed,
  fileDropped,
  importUnreachable,
  secret,
  secretFile,
  secretUnshipped,
  invisibleCharacter,
  templatePlaceholder,
  templateUnedited,
  bodySize,
  bundleSize,
  bundleFileCount,
  bundleNestedZip,
  pathUnsafe,
  pathCollision,
  pathCharacters,
  containerInstall,
  containerNetwork,
  containerGit,
  containerHostPath,
  containerSubstitution,
  containerImport,
  substitutionUnintended,
  casesInvalid,
];

/** In the order of docs/rules.md. */
export const RULES = [...SKILL_RULES, createCommentInvalidRule(SKILL_RULES.map(({ id }) => id))];

export const RULE_IDS = RULES.map(({ id }) => id);
