import fc from 'fast-check';
import { expect, it } from 'vitest';
import { openRecorder } from '../support/harness.js';

// The model reads the whole list of events for each step, and knows nothing of legs, keys or passes.

const isOf = (step, { type, data }, key) =>
  type === step.type && (key === undefined || data.key === key) && (step.state || data.value >= step.atLeast);
const holds = (step, event, key) => isOf(step, event, key) && event.data.value >= step.atLeast;
/** A state's subject is its key. */
const latestAt = (events, index, step, key) =>
  events.findLastIndex((event, at) => at <= index && isOf(step, event, key));

/** The index of the event that meets a step, looking on from the event at `at`; or -1. */
function meet(events, step, { at, key, isPresent }) {
  const isState = (index) => index >= 0 && holds(step, events[index], key);
  if (step.state && isPresent) {
    let since = latestAt(events, events.length, step, key);
    if (!isState(since)) return -1;
    while (isState(latestAt(events, since - 1, step, key))) since = latestAt(events, since - 1, step, key);
    return Math.max(at, since);
  }
  if (step.state && isState(latestAt(events, at, step, key))) return at;
  return events.flatMap((event, index) => (index > at && holds(step, event, key) ? [index] : []))[step.times - 1] ?? -1;
}

/** Whether the start at `start` gets through the steps. Nothing more will come, so there is no third answer. */
function isMet(events, steps, start, { by, each }, startedAt) {
  const key = by ? events[start].data.key : undefined;
  let [at, time, absences] = [-1, startedAt, []];
  const isBroken = (until) =>
    absences.some((step) =>
      events.slice(at + 1, until).some((event) => holds(step, event, key) && event.timestamp - time <= step.withinMs),
    );
  for (const step of steps) {
    if (step.absent) {
      absences.push(step);
      continue;
    }
    const isPresent = !each && step === steps.at(-1);
    const met = meet(events, step, { at: at < 0 ? start - 1 : at, key, isPresent });
    if (met < 0 || events[met].timestamp - time > step.withinMs) return false;
    // The events that make up a step's `times` are not between its neighbours.
    const counted = events.filter(
      (event, index) => index > at && index <= met && holds(step, event, key) && !step.state,
    );
    const others = (absence) => ({ ...absence, except: counted });
    const broken = absences
      .map(others)
      .some(({ except, ...absence }) =>
        events
          .slice(at + 1, met)
          .some(
            (event) =>
              !except.includes(event) && holds(absence, event, key) && event.timestamp - time <= absence.withinMs,
          ),
      );
    if (broken) return false;
    [at, time, absences] = [met, events[met].timestamp, []];
  }
  return !isBroken(events.length);
}

function model(events, steps, options, startedAt) {
  const starts = events.flatMap((event, index) => (holds(steps[0], event) ? [index] : []));
  const verdicts = starts
    .slice(0, options.each ? undefined : 1)
    .map((start) => isMet(events, steps, start, options, startedAt));
  const met = verdicts.filter(Boolean).length;
  const verdict = met > 0 && met === verdicts.length ? 'met' : 'failed';
  return options.each ? { verdict, met, failed: verdicts.length - met, pending: 0 } : { verdict };
}

const anEvent = fc.record({
  type: fc.constantFrom('a', 'b', 'c'),
  afterMs: fc.constantFrom(0, 1, 10, 40),
  key: fc.constantFrom('x', 'y'),
  value: fc.nat(3),
});
const aStep = (modes) =>
  fc
    .record({
      type: fc.constantFrom('a', 'b', 'c'),
      atLeast: fc.constantFrom(0, 0, 1, 3),
      withinMs: fc.constantFrom(Infinity, Infinity, 10, 50, 120),
      mode: fc.constantFrom(...modes),
    })
    .map(({ mode, ...step }) => ({
      ...step,
      times: mode === 'twice' ? 2 : 1,
      absent: mode === 'absent',
      state: mode === 'state',
    }));
const aCase = fc
  .record({
    events: fc.array(anEvent, { maxLength: 30, size: 'max' }),
    first: aStep(['once', 'once', 'twice']),
    later: fc.array(aStep(['once', 'once', 'twice', 'absent', 'absent', 'state']), { maxLength: 3 }),
    by: fc.boolean(),
    each: fc.boolean(),
    cuts: fc.tuple(fc.nat(30), fc.nat(30)),
  })
  .map((drawn) => ({ ...drawn, by: drawn.by || drawn.later.some(({ state }) => state) }));

const toStep = (prefix) => (step) => ({
  types: [prefix + step.type],
  where: [`value >= ${step.atLeast}`],
  withinMs: Number.isFinite(step.withinMs) ? step.withinMs : undefined,
  times: step.times,
  absent: step.absent,
  state: step.state,
});

/** Each case has types and a mark of its own, so that one recorder serves them all. */
function prepare({ events: drawn, first, later, by, each, cuts }, index) {
  // Far enough ahead that no deadline passes by the clock: only events and the closing mark decide.
  const startedAt = Date.now() + 3_600_000;
  let timestamp = startedAt;
  const events = drawn.map(({ type, afterMs, key, value }) => {
    timestamp += afterMs;
    return { type, timestamp, subject: key, data: { key, value } };
  });
  const steps = [first, ...later];
  const mark = (subject, time) => ({ type: 'mark', kind: 'recorder', subject, timestamp: time });
  const sent = events.map((event) => ({ ...event, type: `t${index}${event.type}` }));
  const [early, late] = cuts.toSorted((a, b) => a - b);
  return {
    opening: mark(`case ${index}`, startedAt),
    pieces: [sent.slice(0, early), sent.slice(early, late), [...sent.slice(late), mark('end', timestamp)]],
    args: { steps: steps.map(toStep(`t${index}`)), by: by ? 'key' : undefined, each, mark: `case ${index}` },
    expected: model(events, steps, { by, each }, startedAt),
    // Live, a last state is met in the present of the moment, which the model's single present cannot follow.
    isTimeless: each || !steps.at(-1).state,
  };
}

const cases = fc.sample(aCase, { seed: 17, numRuns: Number(process.env.EXPECT_CASES ?? 150) }).map(prepare);

it('draws cases of both verdicts', () => {
  const share = cases.filter(({ expected }) => expected.verdict === 'met').length / cases.length;
  expect(share).toBeGreaterThan(0.15);
  expect(share).toBeLessThan(0.85);
});

it('agrees with a naive model live, from raw rows, from sealed chunks and after a restart', async () => {
  let { push, call, recorder, reopen } = await openRecorder();
  const check = async (way) => {
    for (const { args, expected, pieces } of cases) {
      const result = await call('events_expect', { ...args, timeoutMs: 0 });
      expect(result, `${way}: ${JSON.stringify([args, pieces])}`).toMatchObject(expected);
    }
  };
  for (const { opening, pieces, args, expected, isTimeless } of cases) {
    await push([opening]);
    let isOver = false;
    const live = call('events_expect', { ...args, timeoutMs: 50_000 }).finally(() => {
      isOver = true;
    });
    for (const piece of pieces) {
      while (!isOver && recorder.log.parkedWaits === 0) await new Promise((resolve) => setTimeout(resolve, 1));
      await push(piece);
    }
    const result = await live;
    if (isTimeless) expect(result, `live: ${JSON.stringify([args, pieces])}`).toMatchObject(expected);
  }
  await check('raw');
  await recorder.upkeep.settle();
  await check('sealed');
  ({ call } = await reopen());
  await check('restarted');
});
