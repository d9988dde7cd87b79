import { describe, expect, it } from 'vitest';
import { openRecorder } from '../support/harness.js';

const chat = (channel, sender, message) => ({ type: 'chat', data: { channel, sender, message } });
const pushed = (subject, n) => ({ type: 'push', subject, data: { n } });

describe('get_chat_log', () => {
  const CHAT = [chat('say', 'Ann', 'one'), chat('party', 'Bob', 'two'), chat('party', 'Ann', 'three')];
  const said = ({ lines }) => lines.map(({ message }) => message);

  it('gives the latest lines in order, and after a cursor the oldest first', async () => {
    const { call, push } = await openRecorder();
    await push(CHAT);
    const latest = await call('get_chat_log', { count: 2 });
    expect(latest).toMatchObject({
      running: true,
      count: 2,
      bufferSize: 3,
      chatTypes: ['Party', 'Say'],
      hasMore: true,
    });
    expect(said(latest)).toEqual(['two', 'three']);
    const next = await call('get_chat_log', { afterId: 0, count: 2 });
    expect([said(next), next.lastId]).toEqual([['one', 'two'], 2]);
  });

  it('filters by channel, sender and text in any case', async () => {
    const { call, push } = await openRecorder();
    await push(CHAT);
    expect(said(await call('get_chat_log', { chatType: 'PARTY', sender: ' an ' }))).toEqual(['three']);
    expect(said(await call('get_chat_log', { contains: 'O' }))).toEqual(['one', 'two']);
  });
});

describe('battle lines in get_chat_log', () => {
  async function withBattle() {
    const { call, push } = await openRecorder();
    const battle = (message, data) => ({ type: 'battle_text', data: { message, ...data } });
    await push([
      battle('You hit.', { chatType: 'Damage', channel: 'damage' }),
      battle('It hits.', { channel: 'damage' }),
      battle('You gain Haste.', { chatType: '2222', channel: 'buff_gain' }),
      chat('say', 'Ann', 'ouch'),
    ]);
    return call;
  }

  it.each([
    ['Damage', ['You hit.', 'It hits.']],
    [41, ['You hit.', 'It hits.']],
    ['gainbuff', ['You gain Haste.']],
    ['buff_gain', ['You gain Haste.']],
    ['2222', ['You gain Haste.']],
    [10, ['ouch']],
    [undefined, ['ouch']],
  ])('chatType %s gives %j', async (chatType, messages) => {
    const { lines } = await (await withBattle())('get_chat_log', { chatType });
    expect(lines.map(({ message }) => message)).toEqual(messages);
  });

  it('are pointed to when nothing else matches', async () => {
    const { note } = await (await withBattle())('get_chat_log', { contains: 'hits' });
    expect(note).toBe('Only battle lines match. Ask for them by chatType, such as "Damage".');
  });
});

describe('get_dalamud_log', () => {
  it('filters by level and logger, searches exceptions, and moves its cursor past the rest', async () => {
    const { call, push } = await openRecorder();
    const log = (level, logger, exception) => ({ type: 'log', data: { level, logger, message: 'm', exception } });
    await push([
      log('info', 'Radar'),
      log('error', 'Radar', 'NullReference'),
      log('warn', 'Other'),
      log('debug', 'Radar'),
    ]);
    expect(await call('get_dalamud_log', { minLevel: 'warning', source: 'radar', contains: 'nullref' })).toMatchObject({
      nextAfterId: 4,
      oldestId: 1,
      bufferSize: 4,
      lines: [{ id: 2, level: 'Error', source: 'Radar', exception: 'NullReference', truncated: false }],
    });
  });
});

describe('configure_event_collection', () => {
  it('patches the settings, keeps them, and turns away what is switched off by name', async () => {
    const first = await openRecorder();
    await first.call('configure_event_collection', { throttleMs: 2000 });
    await first.call('configure_event_collection', { playerStats: ['hp'], systemEvents: ['none'] });
    const { call, push } = await first.reopen();
    const { config } = await call('get_event_config');
    expect(config).toMatchObject({
      throttleMs: 2000,
      playerStats: ['hp'],
      systemEvents: [],
      combatEvents: ['damage', 'startEnd'],
    });
    const events = [0, 1500].map((timestamp) => ({ type: 'hp_change', timestamp }));
    expect(await push([...events, { type: 'mp_change', timestamp: 1600 }])).toMatchObject({
      stored: 1,
      throttled: 1,
      rejected: [{ index: 2, message: expect.stringContaining('playerStats') }],
    });
  });

  it.each([[[]], ['[]']])('empties a list given as %j, and leaves one given as null or blank', async (empty) => {
    const { call } = await openRecorder();
    const { config } = await call('configure_event_collection', {
      playerStats: empty,
      objectTypes: null,
      systemEvents: '',
    });
    expect(config).toMatchObject({ playerStats: [], objectTypes: ['enemy'], systemEvents: ['duty', 'fate'] });
  });

  const EMPTY_LISTS = { playerStats: [], targetStats: [], objectTypes: [], combatEvents: [], systemEvents: [] };

  it.each([
    [{ throttleMs: 200 }, { throttleMs: 200 }],
    [{ throttleMs: 200, objectRange: 0, nearbyPlayerRange: 0 }, { throttleMs: 200 }],
    [{ throttleMs: 0, playerStats: ['hp'] }, { playerStats: ['hp'] }],
    [{ systemEvents: ['none'] }, { systemEvents: [] }],
  ])('changes only %j for a client that sends [] for every list that it does not use', async (given, changed) => {
    const { call } = await openRecorder();
    const before = (await call('get_event_config')).config;
    const { config, note } = await call('configure_event_collection', { ...EMPTY_LISTS, ...given });
    expect(config).toEqual({ ...before, ...changed });
    expect(note).toMatch(/taken as unused for .*targetStats, objectTypes, combatEvents.*\["none"\]/);
  });

  it('empties every list if that is all that it is asked', async () => {
    const { call } = await openRecorder();
    expect((await call('configure_event_collection', EMPTY_LISTS)).config).toMatchObject(EMPTY_LISTS);
  });

  it('names the types that are switched off', async () => {
    const { call } = await openRecorder();
    expect((await call('configure_event_collection', { throttleMs: 200 })).note).toBeUndefined();
    expect((await call('configure_event_collection', { throttleMs: 300, combatEvents: [] })).note).toBe(
      'Switched off for every source, so not stored: combat_damage, combat_start, combat_end.',
    );
  });

  it('gives way to a later change of the configuration', async () => {
    const first = await openRecorder();
    await first.call('configure_event_collection', { throttleMs: 2000 });
    expect((await (await first.reopen({ throttleMs: 100 })).call('get_event_config')).config.throttleMs).toBe(100);
  });

  it('refuses what only the game can apply, and changes nothing', async () => {
    const { call } = await openRecorder();
    await expect(call('configure_event_collection', { objectRange: 50, throttleMs: 100 })).rejects.toThrow(
      /DalamudMCP/,
    );
    expect((await call('get_event_config')).config.throttleMs).toBe(500);
  });
});

describe('pushed data', () => {
  it('is queried by key, newest first', async () => {
    const { call, push } = await openRecorder();
    await push([pushed('a', 1), pushed('b', 2), pushed('a', 3), pushed(undefined, 4)]);
    expect(await call('query_push_data', { key: 'a' })).toMatchObject({
      total: 4,
      entries: [{ id: 3, key: 'a', data: { n: 3 } }, { id: 1 }],
    });
    expect((await call('query_push_data', { key: 'raw' })).entries).toMatchObject([{ id: 4 }]);
  });

  it('is drained from a queue that starts empty, survives a restart and never overflows', async () => {
    const first = await openRecorder();
    await first.push([pushed('k', -1)]);
    expect(await first.call('plugin_data_subscribe', { key: ' k ', capacity: 16 })).toMatchObject({
      status: 'subscribe_success',
      cursor: 1,
    });
    await first.push(Array.from({ length: 30 }, (_, n) => pushed('k', n)));
    const { call } = await first.reopen();
    expect(await call('plugin_data_subscribe', { key: 'k' })).toMatchObject({
      status: 'already_subscribed',
      capacity: 16,
      pending: 30,
    });

    const polls = await Promise.all([20, 20, 20].map((maxItems) => call('plugin_data_poll', { key: 'k', maxItems })));
    expect(polls).toMatchObject([
      { status: 'data_available', count: 20, cursor: 21, pending: 10, received: 30, dropped: 0 },
      { count: 10, cursor: 31, pending: 0, received: 30 },
      { status: 'no_data', count: 0 },
    ]);
    expect(await call('plugin_data_unsubscribe', { key: 'k' })).toMatchObject({
      success: true,
      remainingSubscriptions: 0,
    });
    expect(await call('plugin_data_unsubscribe', { key: 'k' })).toMatchObject({
      success: false,
      status: 'not_subscribed',
    });
    await expect(call('plugin_data_poll', { key: 'k' })).rejects.toThrow('is not subscribed');
  });
});
