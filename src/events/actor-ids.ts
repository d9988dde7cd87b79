/** Marks an id that was given as a JSON number. As bare digits it could be mistaken for hex. */
export function decimalId(id: number): string {
  return `#${id}`;
}

/** The strings that a given id of an actor or action stands for: itself, and a decimal id's hex forms too. */
export function spellingsOf(id: string): string[] {
  if (!/^#\d+$/.test(id)) return [id];
  const digits = id.slice(1);
  const hex = BigInt(digits).toString(16).toUpperCase();
  return [hex.padStart(8, '0'), hex, digits, id];
}

/** Without a game to go by, short hex that looks decimal is left out: the subject 16 must not also match `10`. */
export function subjectsOf(id: string): string[] {
  const [padded = id, hex = '', ...others] = spellingsOf(id);
  return [padded, ...(/[A-F]/.test(hex) ? [hex] : []), ...others];
}
