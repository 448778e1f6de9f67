import type { SourceFile } from "../skill/source-file.js";
import { findSecrets, type Secret } from "./secrets.js";

/** Schemas, images and generated files, in which a "token" with a random value is not a credential. */
const NON_CONFIG_EXTENSION = /\.(?:xsd|dtd|svg|css|map|lock)$/i;

const secretsByFile = new WeakMap<SourceFile, Secret[]>();

/**
 * Returns the secrets in `file`.
 * The result is cached, because the `secret` rule and the masking of every finding in the file use it.
 */
export function getFileSecrets(file: SourceFile): Secret[] {
  const secrets =
    secretsByFile.get(file) ?? findSecrets(file.text, { formatsOnly: NON_CONFIG_EXTENSION.test(file.path) });
  secretsByFile.set(file, secrets);
  return secrets;
}
