/**
 * A source holds one fight and one state at a time, so a second tracker or game client that runs beside the first is
 * recorded as `name/2`, and so on.
 */
export function freeSource(name: string, taken: { source: string }[]): string {
  for (let number = 1; ; number++) {
    const source = number === 1 ? name : `${name}/${number}`;
    if (!taken.some((other) => other.source === source)) return source;
  }
}
