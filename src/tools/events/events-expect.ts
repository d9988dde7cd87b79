import { z } from 'zod';
import { AfterlogError } from '../../common/errors.js';
import { LIMITS } from '../../common/limits.js';
import { compileSequence } from '../../query/sequence/steps.js';
import { Expectation } from '../../recorder/expect/expectation.js';
import { briefFilter, clamped, cursor, filterOf, includeImported, natural, positive } from '../parameters.js';
import { UNTRUSTED } from '../results/paging.js';
import { defineTool } from '../tool.js';
import { expectNote } from './expect-note.js';
import { expectResult } from './expect-result.js';

const MAX_STEPS = 32;
const DEFAULT_BYTES = 1000;

const step = z.strictObject({
  ...briefFilter,
  withinMs: natural().optional().describe('After the step before, on event time'),
  absent: z.boolean().optional().describe('None between its neighbours; if last, none for withinMs'),
  times: natural().optional(),
  state: z.boolean().optional().describe('Met by the latest value, at once if that holds'),
});

export const eventsExpect = defineTool({
  name: 'events_expect',
  module: 'events',
  description: `Assert steps (query_events filters) in order, from mark, afterId, since or now. verdict: met, failed (with the nearest miss), pending (call again) or unknown (events may be missing). ${UNTRUSTED}`,
  input: {
    steps: z.array(step).refine((steps) => steps.length <= MAX_STEPS, `at most ${MAX_STEPS} steps`),
    by: z.string().optional().describe('Key or path equal in all steps, such as reqId'),
    each: z.boolean().optional().describe('Check every start, not only the first'),
    ...cursor,
    startedAt: positive().optional().describe('With afterId, to repeat a pending call'),
    since: briefFilter.since,
    mark: briefFilter.mark,
    includeImported,
    timeoutMs: z.int().default(10_000),
    maxBytes: clamped(DEFAULT_BYTES, DEFAULT_BYTES, LIMITS.resultBytes),
  },
  uses: ['log', 'status'],
  async handler(args, { log, status, signal }) {
    const { by, each, afterId, streamId, startedAt, since, maxBytes } = args;
    const [mark, ...otherMarks] = new Set([args, ...args.steps].flatMap(({ mark }) => mark ?? []));
    if (otherMarks.length > 0) throw new AfterlogError('invalid_argument', 'events_expect: all steps share one mark.');
    const steps = args.steps.map(({ withinMs, absent, times, state, mark, ...given }) => {
      return { ...filterOf(given), withinMs, absent, times, state };
    });
    const sequence = compileSequence(steps, { by, each });
    // As in events_wait, an import must not answer a question about the present. A look back at every start is no such question.
    const looksBack = each && (afterId ?? since ?? mark) !== undefined;
    const expectation = await Expectation.run(log, status, {
      sequence,
      afterId,
      streamId,
      startedAt,
      since,
      mark,
      includeImported: args.includeImported ?? looksBack,
      timeoutMs: Math.min(args.timeoutMs, LIMITS.waitMs),
      signal,
    });
    const view = { log, sequence, expectation, maxBytes };
    return expectResult(view, await expectNote(view, args));
  },
});
