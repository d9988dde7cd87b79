import type { LineFormat } from './format.js';

/** How many lines at the top of a file may show its format. */
export const LINES_TRIED = 200;

/**
 * Reads a log in a fallback format until one of its first lines shows a better one. A log that is followed from its
 * start may begin with a launcher's lines, and they cannot wait for the game's.
 */
export function provisional(fallback: LineFormat, better: LineFormat[]): LineFormat {
  return {
    ...fallback,
    isFallback: true,
    createDecoder(options, saved = {}) {
      let linesTried = typeof saved.linesTried === 'number' ? saved.linesTried : 0;
      let format = fallback;
      let decoder = format.createDecoder(options, saved);
      return {
        decode(line, unterminated, lineNumber) {
          if (line === '' && !format.wantsBlankLines) return [];
          const mayChange = format === fallback && line !== '' && linesTried++ < LINES_TRIED;
          const found = mayChange && better.find((candidate) => candidate.recognises(line));
          if (!found) return decoder.decode(line, unterminated, lineNumber);
          const next = found.createDecoder(options);
          const events = next.decode(line, unterminated, lineNumber);
          events.unshift(...(decoder.flush?.() ?? []));
          [format, decoder] = [found, next];
          return events;
        },
        hasPending: () => decoder.hasPending?.() ?? false,
        flush: () => decoder.flush?.() ?? [],
        takeProblems: () => decoder.takeProblems?.() ?? [],
        // After a restart, detection finds the better format by itself, and gives it this state.
        save: () => ({ ...decoder.save?.(), linesTried }),
        formatName: () => format.name,
        notes: () => decoder.notes?.() ?? [],
      };
    },
  };
}
