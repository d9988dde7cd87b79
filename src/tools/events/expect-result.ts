import type { RecordedEvent } from '../../events/event.js';
import type { Outcome, Shortfall } from '../../query/sequence/outcome.js';
import type { Sequence } from '../../query/sequence/steps.js';
import type { Expectation } from '../../recorder/expect/expectation.js';
import { eventWithId, nearestMiss } from '../../recorder/expect/explain.js';
import type { EventLog } from '../../recorder/log/event-log.js';
import { clip, fit, jsonBytes } from '../results/budget.js';

/** Cut text to no less than this, or it says nothing. */
const SHORTEST_TEXT = 32;

function reasonOf({ step, cause, doubt, event, from, seen }: Shortfall): string {
  const afterMs = (event?.timestamp ?? 0) - from.timestamp;
  const few = seen > 0 ? `only ${seen} of ${step.times} came` : step.state ? 'it did not hold' : 'none came';
  switch (cause) {
    case 'forbidden':
      return `it came after ${afterMs} ms, and should be absent`;
    case 'late':
      return seen > 0
        ? `${few} within ${step.withinMs} ms`
        : `it came after ${afterMs} ms, not within ${step.withinMs}`;
    case 'missing':
      return `${few} within ${step.withinMs} ms`;
    case 'ended':
      return `${few} before the run ended`;
    case 'waiting':
      return step.absent ? 'none has come so far, but its time is not over' : `${few} before the timeout`;
    case 'clocks':
      return `it is dated ${-afterMs} ms before the step that it followed, so the two sources' clocks differ`;
    case 'unproved':
      return `it may have been missed: ${doubt}`;
  }
}

const cut = (text: string, length: number) => String(clip(text, Math.max(length, 2 * SHORTEST_TEXT)));

/** An event with its long values cut. `query_events` reads it whole by its id. */
function brief(event: RecordedEvent, length: number) {
  const { id, timestamp, type, subject, data } = event;
  return { id, timestamp, type, subject: subject ?? undefined, data: length > 0 ? clip(data, length) : undefined };
}

/** The result for one start: the events that met its steps, and why the next step is not met. */
async function oneStart<Rest extends object>(view: View, outcome: Outcome | undefined, rest: Rest) {
  const { log, sequence, expectation, maxBytes } = view;
  const { shortfall, trail = [] } = outcome ?? {};
  const events = await Promise.all(trail.map(({ id }) => eventWithId(log, id)));
  const forbidden =
    shortfall?.cause === 'forbidden' && shortfall.event ? await eventWithId(log, shortfall.event.id) : undefined;
  const miss =
    shortfall && !shortfall.step.absent ? await nearestMiss(log, sequence, expectation, shortfall) : undefined;
  const build = (length: number, stepLength = length) => ({
    verdict: expectation.tally.verdict,
    key: sequence.by === undefined ? undefined : outcome?.key?.slice(0, length),
    steps: trail.map(({ step, id, afterMs }, index) => {
      const event = events[index];
      return { step: step.number, afterMs, id, ...(event && brief(event, stepLength)) };
    }),
    step: shortfall?.step.number,
    reason: shortfall && reasonOf(shortfall),
    event: forbidden && brief(forbidden, length),
    nearestMiss: miss && {
      failed: cut(miss.failed, length),
      actual: clip(miss.actual, length),
      event: brief(miss.event, length),
    },
    ...rest,
  });
  for (let length = 2 ** Math.ceil(Math.log2(maxBytes)); ; length /= 2) {
    // What went wrong matters more than the data of the steps that went right.
    for (const result of [build(length), ...(length <= 4 * SHORTEST_TEXT && shortfall ? [build(length, 0)] : [])]) {
      if (jsonBytes(result) <= maxBytes) return result;
    }
    if (length <= SHORTEST_TEXT) return build(length, 0);
  }
}

/** The result of `each`: the counts, and as many of the first failures as fit. */
async function everyStart<Rest extends object>({ log, sequence, expectation, maxBytes }: View, rest: Rest) {
  const { tally } = expectation;
  const { verdict, counts, timesMs } = tally;
  const [first] = verdict === 'met' ? [] : tally.first(verdict);
  const shortfall = first?.shortfall;
  const miss =
    shortfall && !shortfall.step.absent ? await nearestMiss(log, sequence, expectation, shortfall) : undefined;
  const rows = tally.first('failed').map(({ key, trail, shortfall }) => ({
    key: sequence.by === undefined ? undefined : key,
    startId: trail[0]?.id,
    step: shortfall?.step.number,
    cause: shortfall?.cause,
    eventId: shortfall?.event?.id,
  }));
  // After one step, only an absence follows, and that takes no time of its own.
  const isTimed = sequence.legs.length !== 2 || sequence.legs[1]?.awaited;
  const { p100: max, ...percentiles } = counts.met > 0 && isTimed ? timesMs.at([50, 90, 99, 100]) : {};
  // The list of failures matters more than the data of one near miss.
  const missLength = miss && jsonBytes(miss.event.data) <= maxBytes / 8 ? Infinity : 0;
  const hasStarts = expectation.matcher.starts > 0;
  return fit(hasStarts ? rows : [], maxBytes, (failures) => ({
    verdict,
    met: counts.met,
    failed: hasStarts ? counts.failed : 0,
    pending: hasStarts ? counts.pending : 0,
    unknown: (hasStarts && counts.unknown) || undefined,
    tookMs: max === undefined ? undefined : { ...percentiles, max },
    step: shortfall?.step.number,
    reason: shortfall && reasonOf(shortfall),
    nearestMiss: miss && {
      failed: cut(miss.failed, 4 * SHORTEST_TEXT),
      actual: clip(miss.actual, SHORTEST_TEXT),
      event: brief(miss.event, missLength),
    },
    failures,
    moreFailures: (hasStarts && counts.failed - failures.length) || undefined,
    ...rest,
  }));
}

export interface View {
  log: EventLog;
  sequence: Sequence;
  expectation: Expectation;
  maxBytes: number;
}

export function expectResult(view: View, note: string | undefined) {
  const { log, sequence, expectation } = view;
  const { origin, readId, tally, historyLost, skippedImported } = expectation;
  const rest = {
    note,
    historyLost: historyLost || undefined,
    skippedImported: skippedImported || undefined,
    startedAt: origin.timestamp,
    afterId: origin.id,
    lastId: readId,
    streamId: log.streamId,
  };
  return sequence.each ? everyStart(view, rest) : oneStart(view, tally.first(tally.verdict)[0], rest);
}
