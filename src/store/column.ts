/** A list of JSON values, in whichever form is smallest and quickest to parse. */
export type PackedColumn = unknown[] | { deltas: number[] } | { values: unknown[]; codes: number[] };

/** For values that mostly rise in small steps: ids and times. */
export function packRising(values: number[]): PackedColumn {
  if (!values.every(Number.isSafeInteger)) return values;
  return { deltas: values.map((value, row) => value - (values[row - 1] ?? 0)) };
}

export function packColumn(values: unknown[]): PackedColumn {
  if (typeof values[0] === 'number') return values;
  const dictionary = new Map<unknown, number>();
  const codes: number[] = [];
  for (const value of values) {
    let code = dictionary.get(value);
    if (code === undefined) {
      code = dictionary.size;
      if (code * 2 >= values.length) return values;
      dictionary.set(value, code);
    }
    codes.push(code);
  }
  return { values: [...dictionary.keys()], codes };
}

export function unpackColumn(column: PackedColumn): unknown[] {
  if (Array.isArray(column)) return column;
  if ('codes' in column) return column.codes.map((code) => column.values[code]);
  let sum = 0;
  return column.deltas.map((delta) => {
    sum += delta;
    return sum;
  });
}
