import { quote } from '../../common/errors.js';
import { LIMITS } from '../../common/limits.js';
import { foldCase, joinNotes } from '../../common/text.js';
import { parseLevel } from '../../events/levels.js';
import { type Comparison, formatWhere } from '../../query/comparisons.js';
import type { Condition } from '../../query/conditions.js';
import { type Selection, select } from '../../query/filter.js';
import { dataPath, eventPath } from '../../query/paths.js';
import type { Step } from '../../query/sequence/steps.js';
import type { Start } from '../../recorder/expect/starting-point.js';
import { explainEmpty } from '../results/empty-result.js';
import type { View } from './expect-result.js';

/** A source whose clock is further ahead than this can put its events past a deadline that they were within. */
const AHEAD_MS = 2000;
const VALUES_SAMPLED = 200;
const MAX_EXPLANATION_LENGTH = 240;

const exists = (path: string): Condition => ({ op: 'compare', path, operator: 'exists', operand: '' });

/** The names that a step uses, without the values that it asks for: an absent step hopes never to see those. */
function namesIn({ filter: { types, kinds, sources, subject }, selection }: Step, by: string | undefined): Selection[] {
  const paths = selection.parsed.conditions.flatMap((condition) =>
    condition.op === 'compare' && condition.operator !== 'missing' ? [condition.path] : [],
  );
  if (selection.parsed.conditions.some(({ op }) => op === 'minLevel')) paths.push('level');
  const isKeyed = by !== undefined && eventPath(by).fields.length > 0;
  return [
    ...(types ?? []).map((type) => select({ types: [type], kinds })),
    ...(sources ?? []).map((source) => select({ sources: [source] })),
    ...paths.map((path) => select({ types, kinds }, exists(path))),
    ...(subject === undefined ? [] : [select({ types, kinds, subject })]),
    ...(isKeyed ? [select({ types, kinds }, ...[...paths, by].map(exists))] : []),
  ];
}

/** A misspelt name would keep an absent step passing, and an awaited one waiting, for ever. */
async function neverSeen({ log, sequence, expectation: { tally } }: View): Promise<string | undefined> {
  const unmet = tally.first(tally.verdict)[0]?.shortfall?.step;
  for (const step of sequence.steps.filter((step) => step.absent || step === unmet)) {
    for (const selection of namesIn(step, sequence.by)) {
      const explanation = await explainEmpty(log, selection, {});
      if (!explanation) continue;
      const isLong = explanation.length > MAX_EXPLANATION_LENGTH;
      const shown = isLong ? `${explanation.slice(0, MAX_EXPLANATION_LENGTH).toWellFormed()}…` : explanation;
      return `Step ${step.number} is about something never seen. ${shown}`;
    }
  }
  return undefined;
}

/** Why no value like those stored could pass a comparison, as `ms > 33ms` or `level = Error`. */
function misfit({ operator, operand }: Comparison, stored: unknown[]): string | undefined {
  if (stored.length === 0 || !/^(=|[<>]=?)$/.test(operator)) return undefined;
  const areAll = (type: string) => stored.every((value) => typeof value === type);
  if (areAll('number') && Number.isNaN(Number(operand))) return 'its values are numbers';
  if (areAll('boolean') && !/^(true|false)$/i.test(operand)) return 'its values are true or false';
  const texts = stored.filter((value) => typeof value === 'string');
  const level = parseLevel(operand);
  const meant = texts.find((text) => foldCase(text) === foldCase(operand) || (level && parseLevel(text) === level));
  return operator === '=' && meant && !texts.includes(operand) ? `it is stored as ${quote(meant)}` : undefined;
}

async function cannotMatch({ log, sequence }: View): Promise<string | undefined> {
  for (const { number, filter, selection } of sequence.steps.filter(({ absent }) => absent)) {
    for (const comparison of selection.parsed.conditions.filter((condition) => condition.op === 'compare')) {
      const [stored, { fields, read }] = [[] as unknown[], dataPath(comparison.path)];
      const withField = select({ types: filter.types, kinds: filter.kinds }, exists(comparison.path));
      const newest = { order: 'newest', fields, limit: VALUES_SAMPLED } as const;
      await log.scan(withField, newest, (event) => stored.push(read(event)) < VALUES_SAMPLED);
      const cause = misfit(comparison, stored);
      if (cause) return `Step ${number} can never fail on ${quote(formatWhere(comparison))}: ${cause}.`;
    }
  }
  return undefined;
}

export async function expectNote(view: View, args: Start & { timeoutMs: number }): Promise<string | undefined> {
  const { tally, origin, isStopping, skippedImported, aheadMs, matcher } = view.expectation;
  const isFromNow = (args.afterId ?? args.since ?? args.mark) === undefined;
  const { each, by, legs } = view.sequence;
  const doubt = each && tally.verdict === 'met' && view.expectation.doubtAboutStarts;
  const isStartGuessed = origin.source !== undefined && origin.id > 0 && legs[0]?.withinMs !== Infinity;
  const notes = [
    isStopping && 'The recorder is stopping.',
    tally.verdict === 'pending' &&
      isFromNow &&
      `Call again with afterId ${origin.id} and startedAt ${origin.timestamp}, so that nothing is missed.`,
    tally.verdict === 'pending' && args.timeoutMs > LIMITS.waitMs && `timeoutMs was clamped to ${LIMITS.waitMs}.`,
    isStartGuessed && `Step 1 is timed from event ${origin.id}. To time it from another moment, give startedAt.`,
    doubt && `Starts may be missing: ${doubt}.`,
    tally.sharesEvents && !by && 'One event met a step for several starts: pair them with by.',
    skippedImported > 0 && matcher.starts === 0 && 'Set includeImported to check imported events.',
    aheadMs > AHEAD_MS && `A source's clock is ${Math.round(aheadMs / 1000)} s ahead of the recorder's.`,
    (await neverSeen(view)) ?? (await cannotMatch(view)),
  ];
  return joinNotes(notes);
}
