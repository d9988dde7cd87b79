import { utf8Text } from '../common/text.js';

/** Decodes a JSON file strictly. Lenient decoding of another encoding would garble names or give an obscure error. */
export function jsonText(bytes: Uint8Array): string {
  const text = utf8Text(bytes);
  if (text !== undefined) return text;
  throw new Error('it is not UTF-8 text, so save it in that encoding');
}
