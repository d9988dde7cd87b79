import fc from 'fast-check';
import { expect, it } from 'vitest';
import { openRecorder } from '../support/harness.js';

const KIND_OF = { chat: 'chat', note: 'data', score: 'data', metric: 'telemetry', gap: 'recorder' };
const TYPES = Object.keys(KIND_OF);
const SETTINGS = { retention: { maxCount: 200 } };
const SEGMENT_EVENTS = 25;

const optional = (arbitrary) => fc.oneof({ weight: 2, arbitrary: fc.constant(undefined) }, arbitrary);

const event = fc.record(
  {
    type: fc.constantFrom(...TYPES, 'note', 'chat'),
    timestamp: fc.integer({ min: 1, max: 100 }),
    source: fc.constantFrom('left', 'right'),
    subject: fc.constantFrom('ann', 'bob'),
    data: fc.record(
      { n: fc.nat(9), text: fc.constantFrom('Alpha', 'beta', 'é'.repeat(150), 'long'.repeat(400)) },
      { requiredKeys: [] },
    ),
  },
  { requiredKeys: ['type', 'timestamp', 'source'] },
);

const filter = fc.record({
  types: optional(fc.subarray(TYPES, { minLength: 1 })),
  kinds: optional(fc.subarray(['chat', 'data', 'telemetry'], { minLength: 1 })),
  sources: optional(fc.constant(['left'])),
  subject: optional(fc.constant('ann')),
  contains: optional(fc.constantFrom('ALPHA', 'É')),
  since: optional(fc.integer({ min: 1, max: 60 })),
  before: optional(fc.integer({ min: 40, max: 100 })),
  where: optional(fc.constant(['n >= 4'])),
});

const reader = fc.record({
  filter,
  tool: fc.constantFrom('events_wait', 'query_events'),
  count: fc.integer({ min: 1, max: 40 }),
  maxBytes: fc.integer({ min: 1024, max: 6000 }),
});

const step = fc.oneof(
  { weight: 6, arbitrary: fc.record({ push: fc.array(event, { minLength: 1, maxLength: 60, size: 'max' }) }) },
  { weight: 8, arbitrary: fc.record({ read: fc.nat(2) }) },
  { weight: 2, arbitrary: fc.record({ readBack: fc.nat(2) }) },
  { weight: 1, arbitrary: fc.constant({ restart: true }) },
);

const admits = ({ types, kinds }, { type, kind }) =>
  (!types || types.includes(type)) && (!kinds || kinds.includes(kind));

function matches(wanted, candidate) {
  const { sources, subject, contains, since = 0, before = 100, where } = wanted;
  return (
    admits(wanted, candidate) &&
    (!sources || sources.includes(candidate.source)) &&
    (!subject || candidate.subject === subject) &&
    (!contains || (candidate.data?.text ?? '').toLowerCase().includes(contains.toLowerCase())) &&
    (!where || candidate.data?.n >= 4) &&
    candidate.timestamp >= since &&
    candidate.timestamp <= before
  );
}

/** A plain list of all that was ever pushed. Retention may only take the oldest of each kind, so counts say what is left. */
class Model {
  events = [];
  removed = new Set();

  push(inputs) {
    for (const input of inputs) this.events.push({ id: this.events.length + 1, kind: KIND_OF[input.type], ...input });
  }

  keep(countsByKind) {
    for (const kind of new Set(Object.values(KIND_OF))) {
      const ofKind = this.events.filter((candidate) => candidate.kind === kind);
      for (const { id } of ofKind.slice(0, ofKind.length - (countsByKind[kind]?.count ?? 0))) this.removed.add(id);
    }
  }

  get stored() {
    return this.events.filter(({ id }) => !this.removed.has(id));
  }
}

function expectRows(page, expected) {
  expect(page.events.map(({ id }) => id)).toEqual(expected.slice(0, page.events.length).map(({ id }) => id));
  for (const [index, row] of page.events.entries()) if (!row.shortened) expect(row).toEqual(expected[index]);
  expect(page.hasMore).toBe(page.events.length < expected.length);
  expect(page.events.length > 0).toBe(expected.length > 0);
}

async function readOn(call, model, { filter: wanted, tool, count, maxBytes }, afterId) {
  const page = await call(tool, {
    ...wanted,
    afterId,
    count,
    maxBytes,
    ...(tool === 'events_wait' && { timeoutMs: 0 }),
  });
  const after = model.stored.filter(({ id }) => id > afterId);
  expectRows(
    page,
    after.filter((candidate) => matches(wanted, candidate)),
  );
  expect(page.count).toBeLessThanOrEqual(count);
  expect(Buffer.byteLength(JSON.stringify(page))).toBeLessThanOrEqual(maxBytes);
  expect(page.lastId).toBe(page.hasMore ? page.events.at(-1).id : model.events.length);
  const lost = model.events.some((old) => old.id > afterId && model.removed.has(old.id) && admits(wanted, old));
  expect(page.historyLost).toBe(lost);
  const gaps = after.filter(({ id, type }) => type === 'gap' && id <= page.lastId);
  expect((page.gaps?.length ?? 0) + (page.moreGaps ?? 0)).toBe(gaps.length);
  return page;
}

async function readBack(call, model, { filter: wanted, count, maxBytes }) {
  let expected = model.stored.filter((candidate) => matches(wanted, candidate)).reverse();
  for (let page = { hasMore: true }; page.hasMore; expected = expected.slice(page.count)) {
    page = await call('query_events', { ...wanted, beforeId: page.nextBeforeId, count, maxBytes });
    expectRows(page, expected);
  }
}

it('pages like a plain list, across sealing, retention and restarts', async () => {
  const seen = { losses: 0, cutPages: 0, shortened: 0 };
  const scenario = [fc.array(reader, { minLength: 3, maxLength: 3 }), fc.array(step, { minLength: 30, maxLength: 45 })];
  const property = fc.asyncProperty(...scenario, async (readers, steps) => {
    let live = await openRecorder(SETTINGS);
    const model = new Model();
    const cursors = [0, 0, 0];
    let unsealed = 0;
    for (const { push, read, readBack: back, restart } of JSON.parse(JSON.stringify(steps))) {
      if (push) {
        await live.push(push);
        model.push(push);
        unsealed += push.length;
      }
      if (restart) live = await live.reopen();
      // Fewer events than make a segment stay in raw rows, so that pages span both forms.
      if (unsealed >= SEGMENT_EVENTS) {
        await live.recorder.upkeep.settle();
        unsealed = 0;
      }
      model.keep((await live.call('recorder_status')).disk.kinds);
      if (back !== undefined) await readBack(live.call, model, readers[back]);
      if (read === undefined) continue;
      const page = await readOn(live.call, model, readers[read], cursors[read]);
      cursors[read] = page.lastId;
      seen.losses += Number(page.historyLost);
      seen.cutPages += Number(page.hasMore);
      seen.shortened += page.events.filter((row) => row.shortened).length;
    }
    await live.recorder.close();
  });
  await fc.assert(property, { seed: 20261225, numRuns: 25, endOnFailure: true });
  for (const times of Object.values(seen)) expect(times).toBeGreaterThan(0);
});
