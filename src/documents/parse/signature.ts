const SIGNATURES: [signature: RegExp, description: string][] = [
  [/^%PDF-/, "a PDF"],
  [/^PK/, "a zip archive"],
  [/^\x89PNG/, "a PNG image"],
  [/^\xff\xd8\xff/, "a JPEG image"],
  [/^\xd0\xcf/, "an Office file of the old binary kind"],
];

/** Describes the actual type of `content` from its first bytes, for a file that does not match its extension. */
export function describeSignature(content: Buffer): string {
  const head = content.subarray(0, 60);
  const [, description] = SIGNATURES.find(([signature]) => signature.test(head.toString("latin1"))) ?? [];
  if (description) return `it is ${description}`;
  return head.includes(0) ? "it is other binary data" : `it is text, starting ${JSON.stringify(head.toString())}`;
}
