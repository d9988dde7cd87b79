/** The text of a JSON file. Read leniently, one in another encoding would give wrong names or a baffling syntax error. */
export function jsonText(bytes: Uint8Array): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Error('it is not UTF-8 text, so save it in that encoding');
  }
}
