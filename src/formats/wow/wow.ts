import { savedState } from '../decoder-state.js';
import { type LineFormat, malformedInput } from '../format.js';
import { FIGHT_DECODERS } from './fight-lines.js';
import { lineLogEvent } from './other-lines.js';
import { decodeUnitLine } from './unit-lines.js';
import { WowClock } from './wow-clock.js';
import { looksLikeWowLine, WowLine } from './wow-line.js';
import { wowState } from './wow-state.js';

/** World of Warcraft's combat log, retail and Classic. Every line gives at least one event. */
export const wow: LineFormat = {
  name: 'wow',
  endsEveryLine: true,
  recognises: looksLikeWowLine,
  createDecoder(options, saved = {}) {
    const state = wowState.parse(saved);
    const clock = new WowClock(options, state.clock);
    return {
      decode(text, unterminated) {
        if (unterminated && (text.endsWith(',') || !text.includes(','))) {
          throw malformedInput('The last line was cut short: it ends where a field should start.');
        }
        const line = new WowLine(text, clock);
        return FIGHT_DECODERS.get(line.event)?.(line, state) ?? decodeUnitLine(line, state) ?? [lineLogEvent(line)];
      },
      save: () => savedState(state),
      notes: () => clock.notes(),
    };
  },
};
