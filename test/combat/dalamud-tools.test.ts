import { describe, expect, it } from 'vitest';
import { openRecorder } from '../support/harness.js';
import { at, cast, end, hit, SCENE, start, T0 } from './split.js';

describe('the outcome guard of combat_recording_wait', () => {
  const [CLEAR, FAILURE] = ['The duty is complete.', 'The duty has failed.'];
  const system = (seconds, message, more = {}) =>
    at(seconds, 'chat', { chatType: 'SystemMessage', sender: '', sourceKind: 'LocalPlayer', message, ...more });
  const fight = (from, to, more = {}) => [
    start(from),
    hit(from + 1, 'Ann', 'Ogre'),
    end(to, undefined, undefined, more),
  ];

  async function guarded(events, changes = {}) {
    const { call, push } = await openRecorder();
    await push([...SCENE, system(0, FAILURE)]);
    const { streamId: chatStreamId, lastId: afterChatId } = await call('get_chat_log');
    await push(events);
    const encounterId = (await call('combat_recording_list', { sort: 'oldest' })).encounters[0].id;
    const outcome = { chatStreamId, afterChatId, expectedTerritoryId: 7, clearText: CLEAR, failureText: FAILURE };
    const wait = (timeoutMs = 30_000) =>
      call('combat_recording_wait', { encounterId, phase: 'ended', timeoutMs, outcome: { ...outcome, ...changes } });
    return { wait, push };
  }

  it.each([
    ['clear', system(14, CLEAR)],
    ['failed', system(8, FAILURE)],
    ['clear', at(10, 'chat', { channel: 'system', message: CLEAR })],
  ])('is %s by the exact system message', async (state, line) => {
    const { wait } = await guarded([...fight(0, 9), line]);
    expect(await wait()).toMatchObject({ matched: true, outcome: { state, final: true, timestamp: line.timestamp } });
  });

  const NONE = 'no_exact_local_system_message_observed';
  const CLEARED = [...fight(0, 9), system(10, CLEAR)];
  it.each([
    [NONE, fight(0, 9), {}],
    [NONE, [...fight(0, 9), system(15, CLEAR), system(10, `${CLEAR}!`)], {}],
    [NONE, [...fight(0, 9), system(10, CLEAR, { chatType: 'Say' }), system(10, CLEAR, { sender: 'Bo' })], {}],
    [NONE, [...fight(0, 9), system(10, CLEAR, { sourceKind: 'PartyMember' })], {}],
    [NONE, [...fight(0, 9), ...fight(11, 13), system(13, CLEAR)], {}],
    ['conflicting_system_messages', [...CLEARED, system(11, FAILURE)], {}],
    ['partial_start_or_wrong_territory', CLEARED, { expectedTerritoryId: 8 }],
    ['chat_stream_unavailable_or_changed', CLEARED, { chatStreamId: 'f'.repeat(32) }],
    ['encounter_did_not_end_by_combat_exit', [...fight(0, 9, { reason: 'logout' }), system(10, CLEAR)], {}],
  ])('does not match, with the reason %s (%#)', async (reason, events, changes) => {
    const { wait } = await guarded(events, changes);
    expect(await wait()).toMatchObject({ matched: false, timedOut: false, outcome: { state: 'unknown', reason } });
  });

  it('waits for a message that comes after the end', async () => {
    const soon = (Date.now() - T0) / 1000 + 120;
    const { wait, push } = await guarded(fight(soon, soon + 9));
    expect(await wait(0)).toMatchObject({ matched: false, timedOut: true, outcome: { reason: NONE, final: false } });
    const waiting = wait();
    await push([system(soon + 10, CLEAR)]);
    expect(await waiting).toMatchObject({ matched: true, outcome: { state: 'clear' } });
  });

  it('stops waiting once no message can come', async () => {
    const ended = (Date.now() - T0) / 1000 - 6;
    const { wait } = await guarded(fight(ended - 9, ended));
    expect(await wait()).toMatchObject({ matched: false, timedOut: false, outcome: { reason: NONE, final: true } });
  });

  it('takes a plain word, as earlier releases did, and says that it was not used', async () => {
    const { call } = await openRecorder();
    expect((await call('combat_recording_wait', { outcome: 'kill', timeoutMs: 0 })).note).toContain('was not used');
  });

  it.each([{}, '{}', { chatStreamId: '', afterChatId: 0, clearText: null }])('takes %j as unused', async (outcome) => {
    const { call } = await openRecorder();
    const { elapsedMs, ...plain } = await call('combat_recording_wait', { timeoutMs: 0 });
    const padded = await call('combat_recording_wait', { outcome, timeoutMs: 0 });
    expect(padded).toEqual({ ...plain, elapsedMs: expect.any(Number) });
  });

  it.each(['{"clearText"', { clearText: CLEAR }])('refuses %j, and names its keys', async (outcome) => {
    const { call } = await openRecorder();
    await expect(call('combat_recording_wait', { outcome, timeoutMs: 0 })).rejects.toThrow('chatStreamId, afterChatId');
  });
});

describe('the filters of an FFXIV fight', () => {
  const [ANN, ANN_IN_DECIMAL] = ['10000A01', '268438017'];
  const use = (seconds, actionId) => [
    { ...cast(seconds, ANN, `Action ${actionId}`, { actionId }), subject: ANN },
    hit(seconds, ANN, 'Ogre', Number.parseInt(actionId, 16), { actionId }),
  ];

  async function recorded() {
    const { call, push } = await openRecorder();
    await push([
      at(-60, 'map_change', { to: 7, game: 'ffxiv' }),
      at(-60, 'actor', { actorId: ANN, role: 'player' }),
      start(0, undefined, { game: 'ffxiv' }),
      ...use(-1, '9'),
      ...['1D75', '19', '13'].flatMap((actionId, index) => use(index + 1, actionId)),
      end(9, undefined, 'kill'),
    ]);
    return call;
  }

  it.each([
    [7541, '1D75'],
    ['7541', '1D75'],
    ['1d75', '1D75'],
    ['19', '19'],
    [19, '13'],
    ['25', '19'],
  ])('take the action %j as %s', async (given, actionId) => {
    const call = await recorded();
    expect((await call('analyze_combat_recording', { actionId: given })).actions).toMatchObject([{ actionId }]);
    const { total, unmatchedAbilities } = await call('combat_breakdown', { metric: 'damage', abilities: [given] });
    expect([total, unmatchedAbilities]).toEqual([Number.parseInt(actionId, 16), undefined]);
  });

  it("take an actor's decimal id as text, in every tool", async () => {
    const call = await recorded();
    const results = (id) =>
      Promise.all([
        call('analyze_combat_recording', { sourceId: id }).then(({ actions }) => actions.length),
        call('query_events', { subject: id, types: ['cast'] }).then(({ count }) => count),
        call('combat_recording_list', { actor: id }).then(({ matched }) => matched),
        call('combat_breakdown', { actor: id, metric: 'damage' }).then(({ rows }) => rows.length),
      ]);
    const expected = await results(ANN);
    expect(expected).not.toContain(0);
    expect(await results(ANN_IN_DECIMAL)).toEqual(expected);
  });

  it.each([
    [{ actionId: '7542' }, 'No row has the actionId "7542"'],
    [{ sourceId: 5, actionId: 7541 }, 'No row has the sourceId 5'],
    [{ types: ['casts'] }, 'No row has those types'],
  ])('say that %j matches nothing', async (filter, note) => {
    expect((await (await recorded())('analyze_combat_recording', filter)).note).toContain(note);
  });

  it("take DalamudMCP's name for a type", async () => {
    const call = await recorded();
    expect((await call('analyze_combat_recording', { types: ['action_effect'] })).eventCounts).toEqual({ cast: 4 });
  });

  it('end at the pull with a negative fromMs and a toMs of 0', async () => {
    const call = await recorded();
    const beforePull = { fromMs: -1500, toMs: 0, types: ['cast'] };
    expect((await call('analyze_combat_recording', beforePull)).timeline).toMatchObject([{ elapsedMs: -1000 }]);
    expect((await call('combat_recording_read', beforePull)).events).toMatchObject([{ elapsedMs: -1000 }]);
    expect((await call('combat_recording_read', { ...beforePull, fromMs: 0 })).events).toHaveLength(3);
    const casts = (fromMs) => call('combat_breakdown', { metric: 'casts', side: 'all', fromMs, toMs: 0 });
    expect([(await casts(-1500)).total, (await casts(0)).total]).toEqual([1, 3]);
  });
});
