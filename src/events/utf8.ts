const decoder = new TextDecoder('utf-8', { fatal: true });

/** The text less any BOM, or undefined if it is not UTF-8. */
export function utf8Text(bytes: Uint8Array): string | undefined {
  try {
    return decoder.decode(bytes);
  } catch {
    return undefined;
  }
}
