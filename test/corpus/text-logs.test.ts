import { appendFileSync, readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { following, logFile, startFollowing } from '../files/following.js';
import { corpusJson, corpusPath } from '../support/corpus.js';
import { eventually, openRecorder } from '../support/harness.js';

const EXPECTED = corpusJson('text', 'expected.json');
const FORMATS = { bepinex: 'bepinex', counter: 'source', minecraft: 'minecraft', serilog: 'clef', unreal: 'unreal' };

async function imported(name) {
  const recorder = await openRecorder();
  const content = readFileSync(corpusPath('text', name));
  const report = await recorder.importBytes(content, { name });
  const events = await recorder.all({ kinds: ['log', 'chat', 'combat', 'state'] });
  return { ...recorder, report, events, lines: content.toString().split(/\r?\n/) };
}

function countsOf(events, lines) {
  const ofType = (type) => events.filter((event) => event.type === type);
  const atLevel = (...levels) => events.filter(({ data }) => levels.includes(data.level)).length;
  // The expected length includes the blank lines that end a record, which `detail` leaves out.
  const lineCount = ({ data: { detail } }) => {
    const own = detail?.split('\n') ?? [];
    const next = lines.indexOf(own.at(-1)) + 1;
    return 1 + own.length + Number(next > 0 && next < lines.length - 1 && lines[next] === '');
  };
  return {
    records: events.length,
    warning: atLevel('warning'),
    error: atLevel('error'),
    errorOrWorse: atLevel('error', 'fatal'),
    longestRecordLines: Math.max(...events.map(lineCount)),
    timedLines: events.filter(({ data }) => 'frame' in data).length,
    firstTime: new Date(events[0].timestamp)
      .toISOString()
      .replace(/[-:.T]/g, (mark) => ({ T: '-', '.': ':' })[mark] ?? '.')
      .slice(0, -1),
    playersKilled: ofType('death').length,
    hits: ofType('damage').length,
    damage: ofType('damage').reduce((sum, { data }) => sum + data.amount, 0),
    roundEnds: ofType('combat_end').length,
    says: ofType('chat').length,
  };
}

describe('real text logs', () => {
  it.each(Object.keys(EXPECTED))('%s gives its expected counts', async (name) => {
    const { report, events, lines } = await imported(name);
    expect(report).toMatchObject({ format: FORMATS[name.match(/^[a-z]+/)[0]], skipped: 0 });
    expect(countsOf(events, lines)).toMatchObject(EXPECTED[name]);
  });

  it.each(Object.keys(EXPECTED))(
    '%s gives the same events when followed in random pieces, with a restart',
    async (name) => {
      const content = readFileSync(corpusPath('text', name));
      const cuts = fc.sample(fc.noBias(fc.nat(content.length)), { seed: 16, numRuns: 24 }).sort((a, b) => a - b);
      const path = logFile('', name);
      let follower = await startFollowing(following(path));
      for (const [index, start] of [0, ...cuts].entries()) {
        const write = () => appendFileSync(path, content.subarray(start, cuts[index]));
        if (index === 12) follower = await follower.restart(write);
        else write();
        await setTimeout(30);
      }
      // Where a log lacks a date or a zone, following has other evidence of it than importing.
      const withoutTimes = (events) => events.map(({ type, subject, data }) => ({ type, subject, data }));
      const expected = withoutTimes((await imported(name)).events);
      const followed = () => follower.all({ kinds: ['log', 'chat', 'combat', 'state'] });
      await eventually(async () => expect((await followed()).length).toBeGreaterThanOrEqual(expected.length));
      expect(withoutTimes(await followed())).toEqual(expected);
    },
  );

  it("sums up Unreal's log in 4 KB, with each of its errors", async () => {
    const { call, events } = await imported('unreal-5.log');
    const summary = await call('events_summarize');
    expect(Buffer.byteLength(JSON.stringify(summary))).toBeLessThanOrEqual(4096);
    const isError = ({ level }) => level === 'error' || level === 'fatal';
    const shown = summary.patterns.filter(isError).reduce((sum, { count }) => sum + count, 0);
    expect(shown).toBe(events.filter(({ data }) => isError(data)).length);
  });

  it('makes a fight of each round of Counter-Strike, which the analyses read', async () => {
    const { report, call, lines } = await imported('counter-strike.log');
    expect(report.encounters).toHaveLength(lines.filter((line) => line.includes('"Round_Start"')).length);
    let [damage, deaths] = [0, 0];
    for (const encounterId of report.encounters) {
      // One player is hit by their own grenade.
      const { total, friendlyFire = 0 } = await call('combat_breakdown', { encounterId });
      damage += total + friendlyFire;
      deaths += (await call('combat_deaths', { encounterId, maxBytes: 1 << 20 })).deaths.length;
    }
    expect({ damage, deaths }).toEqual({ damage: 14_518, deaths: 109 });
  });
});
