/** The stem itself if it is free, or else the stem with the lowest free number from 2. */
export function freeName(stem: string, separator: string, isTaken: (name: string) => boolean): string {
  let name = stem;
  for (let number = 2; isTaken(name); number++) name = `${stem}${separator}${number}`;
  return name;
}

/**
 * A source holds one fight and one state at a time, so a second tracker or game client that runs beside the first is
 * recorded as `name/2`, and so on.
 */
export const freeSource = (name: string, taken: { source: string }[]) =>
  freeName(name, '/', (candidate) => taken.some(({ source }) => source === candidate));
