import { utf8Text } from '../common/text.js';

/** The text of a JSON file. Read leniently, one in another encoding would give wrong names or a baffling syntax error. */
export function jsonText(bytes: Uint8Array): string {
  const text = utf8Text(bytes);
  if (text !== undefined) return text;
  throw new Error('it is not UTF-8 text, so save it in that encoding');
}
