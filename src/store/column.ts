/** A list of JSON values, in whichever form is smallest and quickest to parse. */
export type PackedColumn =
  unknown[] | { deltas: number[] } | { same: unknown; count: number } | { values: unknown[]; codes: number[] };

/** For values that mostly rise in small steps: ids and times. */
export function packRising(values: number[]): PackedColumn {
  if (!values.every(Number.isSafeInteger)) return values;
  return { deltas: values.map((value, row) => (row === 0 ? value : value - (values[row - 1] ?? 0))) };
}

export function packColumn(values: unknown[]): PackedColumn {
  const [first] = values;
  if (values.length < 3) return values;
  if (values.every((value) => value === first)) return { same: first, count: values.length };
  if (typeof first === 'number') return values;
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
  if ('same' in column) return new Array(column.count).fill(column.same);
  if ('codes' in column) return column.codes.map((code) => column.values[code]);
  let sum = 0;
  return column.deltas.map((delta) => {
    sum += delta;
    return sum;
  });
}
