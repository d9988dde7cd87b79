/** Marks an id that was given as a JSON number. As bare digits it could be mistaken for hex. */
export function decimalId(id: number | string): string {
  return `#${id}`;
}

/**
 * The ways to write an actor or action id. A decimal id (`#16`) gives padded hex, hex, digits and itself. So do bare
 * digits that are too many for a 32-bit id in hex, as those of every FFXIV actor are.
 */
export function spellingsOf(id: string): string[] {
  const digits = /^(?:#|(?=[1-9]\d{8}))(\d+)$/.exec(id)?.[1];
  if (digits === undefined) return [id];
  const hex = BigInt(digits).toString(16).toUpperCase();
  return [hex.padStart(8, '0'), hex, digits, id];
}

/** The subjects that match an id. Unpadded hex with no letter is left out, so that 16 does not match `10`. */
export function subjectsOf(id: string): string[] {
  const [padded = id, hex = '', ...others] = spellingsOf(id);
  return [padded, ...(/[A-F]/.test(hex) ? [hex] : []), ...others];
}
