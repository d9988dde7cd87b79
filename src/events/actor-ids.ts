/** Marks an id that was given as a JSON number. As bare digits it could be mistaken for hex. */
export function decimalId(id: number): string {
  return `#${id}`;
}

/** The ways to write an actor or action id. A decimal id (`#16`) gives padded hex, hex, digits and itself. */
export function spellingsOf(id: string): string[] {
  if (!/^#\d+$/.test(id)) return [id];
  const digits = id.slice(1);
  const hex = BigInt(digits).toString(16).toUpperCase();
  return [hex.padStart(8, '0'), hex, digits, id];
}

/** The subjects that match an id. Unpadded hex with no letter is left out, so that 16 does not match `10`. */
export function subjectsOf(id: string): string[] {
  const [padded = id, hex = '', ...others] = spellingsOf(id);
  return [padded, ...(/[A-F]/.test(hex) ? [hex] : []), ...others];
}
