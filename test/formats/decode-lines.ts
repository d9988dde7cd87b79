export const NOW = Date.UTC(2026, 5, 1);

/** As the store would keep it: without undefined keys. */
export const stored = (value) => JSON.parse(JSON.stringify(value));

export function decodeLines(format, lines, options = {}) {
  const decoder = format.createDecoder({ now: NOW, ...options });
  return stored(lines.flatMap((line) => decoder.decode(line)));
}

/** Gives every line to a new decoder, restored from what the one before it saved. */
export function decodeResuming(format, lines, options = {}) {
  let saved: object | undefined;
  return lines.flatMap((line) => {
    const decoder = format.createDecoder({ now: NOW, ...options }, saved);
    const events = decoder.decode(line);
    saved = stored(decoder.save());
    return stored(events);
  });
}

export const dataOf = (events, type) => events.filter((event) => event.type === type).map((event) => event.data);

export const sumOf = (effects) => effects.reduce((sum, effect) => sum + effect.amount, 0);

export function tally(items, keyOf, amountOf = () => 1) {
  const totals = {};
  for (const item of items) totals[keyOf(item)] = (totals[keyOf(item)] ?? 0) + amountOf(item);
  return totals;
}

/** The code of what `run` throws, or the error itself if it has none. */
export function faultOf(run) {
  try {
    run();
  } catch (error) {
    return error.code ?? error;
  }
}
