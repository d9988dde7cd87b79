import { isUtf8 } from 'node:buffer';
import { KiB } from '../common/limits.js';

const SAMPLE_BYTES = 64 * KiB;
/** A zero this early is part of a binary header. Later, it may be a C string's end that a game has logged. */
const MAGIC_BYTES = 16;
/** Compressed or random bytes are about 10% control characters. */
const MAX_CONTROL_SHARE = 0.02;
// biome-ignore lint/suspicious/noControlCharactersInRegex: It counts them. A run of zeros, as a crash leaves, counts once.
const CONTROLS = /\0+|[\x01-\x06\x0e-\x1a\x1c-\x1f]/g;
const UTF_16 = /^(?:\xff\xfe|\xfe\xff|(?:[\t-~]\0){4}|(?:\0[\t-~]){4})/;

/** Why content cannot be read as lines of UTF-8, as a sentence, or undefined if it can. */
export function whyNotText(head: Buffer, ended: boolean): string | undefined {
  const sample = head.toString('latin1', 0, SAMPLE_BYTES);
  if (UTF_16.test(sample)) return 'This file is UTF-16. Save it as UTF-8.';
  const controls = sample.match(CONTROLS)?.length ?? 0;
  if (sample.slice(0, MAGIC_BYTES).includes('\0') || controls > Math.max(2, MAX_CONTROL_SHARE * sample.length)) {
    return 'The format is unknown: this is a binary file, and no capture or archive that Afterlog reads.';
  }
  const lines = sample.trimEnd();
  // A single line may hold a few, as a progress bar does, so an unfinished one proves nothing.
  if (lines.includes('\r') && !lines.includes('\n') && (ended || head.length >= SAMPLE_BYTES)) {
    return "This file's lines end in CR alone. Save it with LF or CRLF.";
  }
  return undefined;
}

const REPLACEMENT = '\uFFFD';

/** How many bytes decoding as UTF-8 would replace. */
export function countNotUtf8(bytes: Buffer): number {
  if (isUtf8(bytes)) return 0;
  const written = bytes.toString('latin1').split(Buffer.from(REPLACEMENT).toString('latin1')).length - 1;
  const keptBytes =
    Buffer.byteLength(bytes.toString().replaceAll(REPLACEMENT, '')) + written * Buffer.byteLength(REPLACEMENT);
  return bytes.length - keptBytes;
}

export function notUtf8Notes(count: number): string[] {
  const bytes = count === 1 ? '1 byte is' : `${count} bytes are`;
  return count > 0 ? [`${bytes} not UTF-8, and became U+FFFD. Save the file as UTF-8 to keep its accents.`] : [];
}
