// The recorder does not keep which pattern a record was counted in, so its records are found again by their text.

import { fitsWildcards } from '../../common/text.js';
import type { RecordedEvent } from '../../events/event.js';
import { levelOf } from '../../events/levels.js';
import type { ToolResult } from '../../tools/catalog.js';
import { type TypedFilter, withComparison } from '../live/filter.js';

export type Pattern = Extract<ToolResult<'events_summarize'>, { patterns: unknown }>['patterns'][number];

export const WILDCARD = '<*>';
/** Escaping can double it, and a comparison may have 1,024 characters. */
const MATCHED_LENGTH = 300;
/** The recorder makes a pattern from only the start of a long message: its first 80 words, within 1,000 characters. */
const SHORTEST_CUT_TEMPLATE = 80;
const SHORTEST_CUT_MESSAGE = 500;

/** A filter for all the records that start with a pattern's words, which may be more than its own. */
export function candidatesOf({ template, type = 'log', level }: Pattern, filter: TypedFilter): TypedFilter {
  const start = template.slice(0, MATCHED_LENGTH).replace(/(<\*?|…)$/, '');
  const escaped = (text: string) => text.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&').replace(/\s+/g, '\\s+');
  const pattern = `^\\s*${start.split(WILDCARD).map(escaped).join('.*')}`;
  return withComparison({ ...filter, types: [type], minLevel: level }, `message matches /${pattern}/`);
}

const singleSpaced = (text: string) => text.replace(/\s+/g, ' ').trim();

/** How much of a message a pattern spells out, or -1 if it does not fit. In a tie, fewer values are better. */
function scorerOf({ template }: Pattern): (message: string) => number {
  const texts = singleSpaced(template).replace(/…$/, '').split(WILDCARD);
  const fixedLength = texts.join('').length;
  return (message) => {
    if (fitsWildcards(texts, message)) return fixedLength + 1 / (1 + texts.length);
    const mayBeCut = template.length >= SHORTEST_CUT_TEMPLATE || message.length >= SHORTEST_CUT_MESSAGE;
    return mayBeCut && fitsWildcards([...texts, ''], message) ? fixedLength : -1;
  };
}

/** Whether a candidate is the chosen pattern's: it has its level, and no other pattern spells out more of its message. */
export function belongsTo(chosen: Pattern, patterns: Pattern[]): (event: RecordedEvent) => boolean {
  const ownScore = scorerOf(chosen);
  const otherScores = patterns
    .filter((other) => other !== chosen && other.type === chosen.type && other.level === chosen.level)
    .map(scorerOf);
  return (event) => {
    if (typeof event.data?.message !== 'string' || levelOf(event) !== chosen.level) return false;
    const message = singleSpaced(event.data.message);
    const score = ownScore(message);
    return score >= 0 && otherScores.every((otherScore) => otherScore(message) <= score);
  };
}
