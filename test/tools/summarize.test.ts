import { expect, it } from 'vitest';
import { PatternGrouper } from '../../src/query/patterns/grouper.js';
import { openRecorder } from '../support/harness.js';

const NAMES = ['Aster', 'Briar', 'Cedar', 'Dahlia', 'Elm', 'Fern', 'Gorse', 'Hazel', 'Iris', 'Juniper', 'Kale'];
const log = (message, level = 'information', logger?) => ({ type: 'log', data: { level, logger, message } });
/** A different word without digits for each number. */
const word = (number) => `q${number.toString(26).replace(/\d/g, (digit) => 'qrstuvwxyz'[digit])}`;

function grouperOf(messages) {
  const grouper = new PatternGrouper();
  for (const [index, message] of messages.entries()) grouper.add({ id: index + 1, kind: 'log', ...log(message) });
  return grouper;
}

it.each([
  ['Scanned <*> objects', ['Scanned 17 objects', 'Scanned 240 objects']],
  ['D3D12 took <*> ms on GPU 0', ['D3D12 took 3 ms on GPU 0', 'D3D12 took 0.25 ms on GPU 0']],
  ['Sent <*> to <*>', ['Sent 12 bytes to a.example.org:80', 'Sent 2048 bytes (2 KB) to 10.0.0.1:443']],
  ['Dropping <*>', ['Dropping item_1', 'Dropping item_2 item_3, item_4']],
  ['Cannot open <*>', ['Cannot open /srv/maps/keep', String.raw`Cannot open C:\Games\save`, "Cannot open 'keep'"]],
  ['Saved at <*>', ['Saved at Fri Jun 17 07:07:00 2005', 'Saved at Sun Jul  3 23:16:09 2005']],
  ['Adapter <*> is up', ['Adapter ab:0f:cd:11 is up', 'Adapter 01:ee:23:ff is up']],
  ['扫描了<*>个对象', ['扫描了17个对象', '扫描了240个对象']],
  ['Session closed for user <*>', ['Session closed for user root', 'Session closed for user news']],
  ['<*> joined the game', [...NAMES, 'xX_42_Xx'].map((name) => `${name} joined the game`)],
  ['<*> was slain by <*>', NAMES.map((name, index) => `${name} was slain by ${NAMES.at(index - 1)}`)],
])('makes one pattern of %s', (template, messages) => {
  expect(grouperOf(messages).patterns()).toMatchObject([{ template, count: messages.length, exampleId: 1 }]);
});

it.each([
  [['Started', 'Paused', 'Resumed', 'Stopped', 'Deleted'].map((state) => `The virtual machine was ${state}`)],
  [['Player joined the game', 'Player left the game']],
  [['Net.Io.SocketException: closed', 'Net.Io.PipeException: closed']],
  [['扫描了17个对象', '删除了17个文件']],
])('keeps apart %j', (messages) => {
  const templates = grouperOf(messages)
    .patterns()
    .map(({ template }) => template);
  expect(templates.sort()).toEqual(messages.toSorted());
});

it('does not take a word of trouble for a value', () => {
  const patterns = grouperOf([...NAMES, 'failure'].map((name) => `The round ended with ${name}`)).patterns();
  expect(patterns.map(({ template }) => template).sort()).toEqual([
    'The round ended with <*>',
    'The round ended with failure',
  ]);
});

it('accounts for every message when there are more patterns than it keeps', () => {
  const noise = Array.from({ length: 7000 }, (_, index) => word(index));
  const grouper = grouperOf(['Disk failed', ...noise.flatMap((message, index) => [message, `Tick ${index}`])]);
  const patterns = grouper.patterns();
  expect(patterns.length).toBeLessThanOrEqual(6000);
  expect(patterns.reduce((sum, { count }) => sum + count, grouper.ungrouped)).toBe(14_001);
  expect(patterns.slice(0, 2)).toMatchObject([{ template: 'Tick <*>', count: 7000 }, { template: 'Disk failed' }]);
});

it('events_summarize keeps errors and rare messages within a small budget, and counts the rest', async () => {
  const { call, push, recorder } = await openRecorder();
  const noise = Array.from({ length: 600 }, (_, n) => log(`${word(n % 60)} ${word(100 + (n % 60))} took ${n} ms`));
  await push([log('Save 1 is lost', 'ERR', 'Disk'), log('A comet passed'), { type: 'damage' }, ...noise]);
  await recorder.upkeep.settle();
  await push([log('Save 2 is lost', 'error', 'Disk'), log('long '.repeat(20_000), 'warning')]);
  for (const limit of [{ count: 4 }, { maxBytes: 1024 }]) {
    const result = await call('events_summarize', limit);
    expect(JSON.stringify(result).length).toBeLessThanOrEqual(1024);
    expect(result).toMatchObject({ matched: 605, types: { log: 604, damage: 1 }, levels: { error: 2, warning: 1 } });
    expect(result.patterns[0]).toEqual({
      template: 'Save <*> is lost',
      count: 2,
      exampleId: 1,
      level: 'error',
      logger: 'Disk',
      firstAt: expect.any(String),
      lastAt: expect.any(String),
    });
    expect(result.patterns.at(-1)).toMatchObject({ template: 'A comet passed', exampleId: 2 });
    expect(result.patterns.reduce((sum, { count }) => sum + count, result.moreMessages)).toBe(604);
  }
  expect(await call('events_summarize', { count: 1, minLevel: 'warn' })).toMatchObject({ matched: 3, morePatterns: 1 });
});

it('events_summarize says when trouble and rare messages began and ended, whatever their order', async () => {
  const { push, call } = await openRecorder();
  const time = (minute) => `2026-03-01T20:0${minute}:00.000Z`;
  const at = (minute, ...line) => ({ ...log(...line), timestamp: Date.parse(time(minute)) });
  await push([
    ...NAMES.map((name, index) => at([5, 2, 8][index] ?? 4, `${name} has no slot`, 'warning')),
    ...[1, 2, 3, 4].map((minute) => at(minute, `Tick ${minute}`)),
    at(6, 'Reloading'),
  ]);
  const { patterns } = await call('events_summarize');
  expect(patterns.map(({ template, firstAt, lastAt }) => [template, firstAt, lastAt])).toEqual([
    ['<*> has no slot', time(2), time(8)],
    ['Tick <*>', undefined, undefined],
    ['Reloading', time(6), undefined],
  ]);
});

it('events_summarize counts the log records that have no message', async () => {
  const { push, call } = await openRecorder();
  await push([log('Loaded'), { type: 'loot', data: { gold: 3 } }]);
  expect((await call('events_summarize')).note).toBeUndefined();
  await push([{ type: 'log', data: { level: 'error', msg: 'Save failed' } }, log({ code: 7 })]);
  expect((await call('events_summarize')).note).toContain('leave out 2 of the log records');
});

it('events_summarize names the exceptions of an error, and keeps failed requests apart', async () => {
  const { importBytes, call } = await openRecorder();
  const failure = (detail) => ({ type: 'log', data: { level: 'error', message: 'Save failed', detail } });
  const events = [
    failure('java.io.IOException: full\n\tat a.B.c'),
    failure('Traceback (most recent call last):\n  File "a.py"\nKeyError: 1'),
    ...NAMES.map((_, index) => log(`GET /api/players/${index} 200 ${index}ms`)),
    log('GET /api/players/3 500 3ms'),
  ];
  await importBytes(events.map((event) => JSON.stringify(event)).join('\n'));
  expect((await call('events_summarize', { types: ['log'] })).patterns).toMatchObject([
    { template: 'Save failed', count: 2, exceptions: ['KeyError', 'java.io.IOException'] },
    { count: NAMES.length },
    { template: 'GET /api/players/3 500 3ms', count: 1, status: 500 },
  ]);
});
