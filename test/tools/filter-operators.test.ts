import { describe, expect, it } from 'vitest';
import { runInProcess } from '../support/command-in-process.js';
import { eventually, openRecorder } from '../support/harness.js';

const ids = ({ events }) => events.map(({ id }) => id);
const [COMPOSED, DECOMPOSED] = ['Zoé'.normalize('NFC'), 'Zoé'.normalize('NFD')];

const EVENTS = [
  { type: 'log', data: { level: 'WRN', message: 'Slow frame: 41 ms', 'logged in': true } },
  { type: 'log', data: { level: 50, message: 'Lost a=b, again', 'total matches': 7 } },
  { type: 'log', data: { message: 'no level\n\u0303', owner: null } },
  { type: 'loot_roll', subject: DECOMPOSED, data: { level: 60, owner: DECOMPOSED, roll: 98, tags: ['Rare'] } },
  { type: 'loot_drop', data: { owner: COMPOSED, roll: 3, otel: { level: 'fatal' } } },
  { type: 'my_loot' },
];

const CASES = [
  [{ types: ['loot_*'] }, [4, 5]],
  [{ types: ['*loot', '*o*_d*p'] }, [5, 6]],
  [{ types: ['log*g', 'loot_.*'] }, []],
  [{ minLevel: 'verbose' }, [1, 2, 5]],
  [{ minLevel: 'SEVERE' }, [2, 5]],
  [{ minLevel: 60 }, [5]],
  [{ where: ['roll in (3, 4)'] }, [5]],
  [{ where: ['roll IN 98,3'] }, [4, 5]],
  [{ where: ['message in ["Lost a=b, again", \'x\']'] }, [2]],
  [{ where: ['roll not in [3, 98.5]'] }, [4]],
  [{ where: ['message !~ LEVEL'] }, [1, 2]],
  [{ where: ['message matches \\d+ ms$'] }, [1]],
  [{ where: ['message matches a=b|^slow'] }, [2]],
  [{ where: ['message matches /^slow/i', 'message matches (?i)FRAME'] }, [1]],
  [{ where: ['tags matches ^R', 'roll matches ^9'] }, [4]],
  [{ where: ['owner exists'] }, [3, 4, 5]],
  [{ where: ['message missing', 'otel.level missing'] }, [4, 6]],
  [{ where: ['logged in = true'] }, [1]],
  [{ where: ['total matches > 5'] }, [2]],
  [{ contains: 'level\n' }, [3]],
  ...[COMPOSED, DECOMPOSED].flatMap((name) => [
    [{ subject: name }, [4]],
    [{ contains: name.toUpperCase() }, [4, 5]],
    [{ where: [`owner = ${name}`, `owner ~ ${name}`, `owner in (${name})`, `owner matches ^${name}$`] }, [4, 5]],
    [{ where: [`owner != ${name}`] }, [3]],
  ]),
];

describe('levels, wildcards and the operators of where', () => {
  it('select the same events for a parked wait, from raw rows and from chunks', async () => {
    const { call, push, recorder } = await openRecorder();
    const matching = CASES.filter(([, expected]) => expected.length > 0);
    const waits = matching.map(([filter]) => call('events_wait', { ...filter, afterId: 0, timeoutMs: 50_000 }));
    await eventually(async () => expect((await call('recorder_status')).parkedWaits).toBe(waits.length));
    await push(EVENTS);
    expect((await Promise.all(waits)).map(ids)).toEqual(matching.map(([, expected]) => expected));
    for (const sealed of [false, true]) {
      if (sealed) await recorder.upkeep.settle();
      for (const [filter, expected] of CASES) {
        expect(ids(await call('query_events', { ...filter, afterId: 0 })), JSON.stringify(filter)).toEqual(expected);
        expect((await call('events_summarize', filter)).matched, JSON.stringify(filter)).toBe(expected.length);
      }
    }
  });

  it('keep a wait parked until its pattern matches', async () => {
    const { call, push } = await openRecorder();
    const waiting = call('events_wait', { types: ['lo*'], where: ['message matches ^Lost'], afterId: 0 });
    await push([EVENTS[0]]);
    await eventually(async () => expect((await call('recorder_status')).parkedWaits).toBe(1));
    await push([EVENTS[1]]);
    expect(ids(await waiting)).toEqual([2]);
  });

  it('serve subscriptions, deletion and the command line', async () => {
    const first = await openRecorder();
    await first.call('events_subscribe', { name: 'bad', types: ['l*g'], minLevel: 'err' });
    await first.push(EVENTS);
    const { call, recorder, data } = await first.reopen();
    expect(ids(await call('events_wait', { subscription: 'bad' }))).toEqual([2]);
    expect((await call('events_delete', { minLevel: 'warn', where: ['message matches ^L'] })).deleted).toBe(1);
    await recorder.close();
    const { stdout } = await runInProcess(['export', '--data', data, '--types', 'l*g', '--min-level', 'WRN']);
    expect(JSON.parse(stdout).id).toBe(1);
    const { stderr } = await runInProcess(['export', '--data', data, '--where', 'rol > 1']);
    expect(stderr).toContain('Write "roll > 1"');
  });

  it('refuse what they cannot read, before anything is deleted', async () => {
    const { call, push } = await openRecorder();
    await push(EVENTS);
    for (const [filter, message] of [
      [{ minLevel: 'loud' }, /"loud" is not one of verbose, /],
      [{ where: ['roll in ()'] }, /Cannot read/],
      [{ where: ['roll is missing'] }, /Cannot read/],
      [{ where: ['roll exists and owner missing'] }, /Cannot read/],
      [{ where: ['message matches (a'] }, /Unterminated group/],
    ]) {
      await expect(call('events_delete', filter)).rejects.toThrow(message);
      await expect(call('events_subscribe', filter)).rejects.toThrow(message);
    }
    expect((await call('events_stats')).matched).toBe(EVENTS.length);
  });
});

it('get_dalamud_log reads every usual spelling of a level', async () => {
  const { call, push } = await openRecorder();
  const levels = ['FTL', 'WRN', 'SEVERE', 'Exception', 'ERROR2', 'DBG', undefined];
  await push(levels.map((level) => ({ type: 'log', data: { level, message: 'm' } })));
  const read = async (minLevel) => (await call('get_dalamud_log', { minLevel })).lines.map(({ level }) => level);
  expect(await read('Information')).toEqual(['Fatal', 'Warning', 'Error', 'Error', 'Error', 'Information']);
  expect(await read('crit')).toEqual(['Fatal']);
});
