/** The time allowed for parsing one file. The time that the file waits in the queue does not count. */
export const READ_TIMEOUT_MS = 20_000;
/** The memory limit of the reader process. */
export const READ_MEMORY_LIMIT_BYTES = 1_500_000_000;
/** Limits on the total uncompressed size of an archive's entries, and of its XML entries. */
export const MAX_EXPANDED_BYTES = 300_000_000;
export const MAX_XML_BYTES = 50_000_000;
export const MAX_ENTRIES = 20_000;
/** Limits a document's extracted text. The text can be much larger than its XML, because many cells can reference one shared string. */
export const MAX_TEXT_LENGTH = 50_000_000;
/** A larger PNG is not decoded: only its header and its end marker are checked. */
export const MAX_PIXELS = 50_000_000;
/** The total size of the pictures that are kept for one document's preview. */
export const MAX_PICTURE_BYTES = 1_000_000;

/** The exit code of a reader process that exceeded its memory limit. */
export const OUT_OF_MEMORY_EXIT_CODE = 75;
