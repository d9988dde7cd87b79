import { LIMITS } from '../../common/limits.js';
import type { Condition } from '../../query/conditions.js';
import { type Selection, select } from '../../query/filter.js';
import { eventPath } from '../../query/paths.js';
import type { Step } from '../../query/sequence/steps.js';
import type { Start } from '../../recorder/expect/starting-point.js';
import { explainEmpty } from '../results/empty-result.js';
import type { View } from './expect-result.js';

/** A source whose clock is further ahead than this is probably in another time zone. */
const AHEAD_MS = 60_000;
const MAX_EXPLANATION_LENGTH = 240;

/** The names that a step uses, without the values that it asks for: an absent step hopes never to see those. */
function namesIn({ filter: { types, kinds, sources }, selection }: Step, by: string | undefined): Selection[] {
  const paths = selection.parsed.conditions.flatMap((condition) =>
    condition.op === 'compare' && condition.operator !== 'missing' ? [condition.path] : [],
  );
  if (by !== undefined && eventPath(by).fields.length > 0) paths.push(by);
  if (selection.parsed.conditions.some(({ op }) => op === 'minLevel')) paths.push('level');
  const exists = (path: string): Condition => ({ op: 'compare', path, operator: 'exists', operand: '' });
  return [
    ...(types ?? []).map((type) => select({ types: [type], kinds })),
    ...(sources ?? []).map((source) => select({ sources: [source] })),
    ...paths.map((path) => select({ types, kinds }, exists(path))),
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

export async function expectNote(view: View, args: Start & { timeoutMs: number }): Promise<string | undefined> {
  const { tally, origin, isStopping, skippedImported, aheadMs, matcher } = view.expectation;
  const isFromNow = (args.afterId ?? args.since ?? args.mark) === undefined;
  const shortfall = tally.first(tally.verdict)[0]?.shortfall;
  const notes = [
    isStopping && 'The recorder is stopping.',
    tally.verdict === 'pending' && isFromNow && `Call again with afterId ${origin.id}, so that nothing is missed.`,
    tally.verdict === 'pending' && args.timeoutMs > LIMITS.waitMs && `timeoutMs was clamped to ${LIMITS.waitMs}.`,
    shortfall?.doubt &&
      !shortfall.step.filter.sources &&
      'Give a step sources, and no other source can make it unknown.',
    skippedImported > 0 && matcher.starts === 0 && 'Set includeImported to check imported events.',
    aheadMs > AHEAD_MS && `A source's clock is ${Math.round(aheadMs / 1000)} s ahead of the recorder's.`,
    await neverSeen(view),
  ];
  return notes.filter(Boolean).join(' ') || undefined;
}
