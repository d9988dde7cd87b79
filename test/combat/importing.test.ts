import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { Toolbox } from '../../src/tools/toolbox.js';
import { eventually, openRecorder, scratchFolder, startServer } from '../support/harness.js';
import { fightsAndTotals, logOf, NIGHT } from './act-night.js';

async function exported(options = {}) {
  const { call, importBytes } = await openRecorder();
  const { encounters } = await importBytes(logOf(NIGHT), { keepRaw: true });
  const { path } = await call('combat_recording_export', { encounterId: encounters[0], ...options });
  return { text: readFileSync(path, 'utf8'), fight: (await fightsAndTotals(call))[1] };
}

const STARTED_AT = Date.UTC(2026, 2, 1);
const ENCOUNTER_ID = 'c0ffee00'.repeat(4);
const [KNIGHT, OGRE] = [0x10000a01, 0x40000b01];
const row = (id, elapsedMs, type, more) => ({ type, id, elapsedMs, timestamp: STARTED_AT + elapsedMs, ...more });
const slash = (id, elapsedMs, more) => {
  const effects = [{ effectType: 3, param0: 0, param1: 0, param2: 0, param3: 0, param4: 0, value: 250 }];
  const action = { sourceId: KNIGHT, actionId: 26, actionName: 'Slash', actionType: 1, globalSequence: id };
  return row(id, elapsedMs, 'action_effect', { ...action, targets: [{ targetId: OGRE, effects }], ...more });
};
const DALAMUD = {
  formatVersion: 1,
  scope: 'local',
  encounter: {
    id: ENCOUNTER_ID,
    startedAt: STARTED_AT,
    endedAt: STARTED_AT + 9000,
    endReason: 'combat_exit',
    territoryId: 9,
    jobId: 19,
  },
  events: [
    row(1, 0, 'combat_start'),
    slash(2, -300, { prePull: true }),
    row(3, 100, 'actor_snapshot', { sourceId: OGRE, hp: 900, dead: false }),
    slash(4, 2200),
    slash(5, 4701),
    row(6, 9000, 'combat_end', { reason: 'combat_exit' }),
  ],
};

describe('an exported fight', () => {
  it('imports again with the same summary and figures', async () => {
    const { text, fight } = await exported();
    const { call, importBytes } = await openRecorder();
    expect(await importBytes(gzipSync(text))).toMatchObject({ format: 'afterlog-fight', skipped: 0 });
    expect(await fightsAndTotals(call)).toEqual([fight]);
  });

  it('imports after an editor has added a BOM, changed its line breaks and reordered its header', async () => {
    const [header, ...events] = (await exported()).text.trim().split('\n');
    const { afterlogFight, encounter } = JSON.parse(header);
    const edited = `\uFEFF${[JSON.stringify({ encounter, afterlogFight }), ...events].join('\r\n')}`;
    expect(await (await openRecorder()).importBytes(edited)).toMatchObject({ events: events.length, skipped: 0 });
  });

  it('keeps its figures, and no name, when anonymised', async () => {
    const { text, fight } = await exported({ anonymise: true });
    expect(text).not.toMatch(/Tarn|Mira|10000A0|Lich|test\.log/);
    const { call, importBytes } = await openRecorder();
    await importBytes(text);
    const damage = fight.damage.map((row, n) => ({ ...row, id: `player-${n + 1}`, name: `Player ${n + 1}` }));
    expect(await fightsAndTotals(call)).toMatchObject([{ summary: { deaths: 2 }, damage }]);
  });

  it('can be followed, as can the archives of DalamudMCP', async () => {
    const path = scratchFolder();
    const { call } = await startServer({ connectors: [{ type: 'file', path, pollMs: 10 }] });
    writeFileSync(join(path, 'pull.ndjson'), (await exported()).text);
    writeFileSync(join(path, 'combat-1.json.gz'), gzipSync(JSON.stringify(DALAMUD)));
    await eventually(async () =>
      expect((await fightsAndTotals(call)).map(({ damage }) => damage[0].total)).toEqual([750, 30_000]),
    );
  });
});

describe('a damaged archive', () => {
  const half = (bytes) => bytes.subarray(0, bytes.length / 2);
  const padded = (head) => gzipSync(Buffer.concat([Buffer.from(head), Buffer.alloc(80 << 20, ' \n')]));
  it.each([
    ['cut in a line', (text) => half(Buffer.from(text)), 'malformed_input'],
    ['cut between lines', (text) => `${text.split('\n').slice(0, 50).join('\n')}\n`, 'malformed_input'],
    ['with a garbled event', (text) => text.replace('"type":"death"', '"type":7'), 'malformed_input'],
    ['from a later version', (text) => text.replace('"afterlogFight":1', '"afterlogFight":2'), 'malformed_input'],
    ['cut inside its gzip', (text) => half(gzipSync(text)), 'malformed_input'],
    ['of DalamudMCP, cut', () => gzipSync(JSON.stringify(DALAMUD).slice(0, -99)), 'malformed_input'],
    ['that is a gzip bomb', () => padded(JSON.stringify(DALAMUD).slice(0, -1)), 'limit_exceeded'],
  ])('%s is refused and leaves nothing', async (_, damage, code) => {
    const { call, importBytes, all } = await openRecorder();
    await expect(importBytes(damage((await exported()).text))).rejects.toMatchObject({ code });
    expect([await all(), (await call('combat_recording_list')).encounters]).toEqual([[], []]);
  });
});

describe("DalamudMCP's recording", () => {
  it('keeps its id, and is analysed by its own rows', async () => {
    const { call, importBytes } = await openRecorder();
    expect((await importBytes(JSON.stringify(DALAMUD))).encounters).toEqual([ENCOUNTER_ID]);
    expect(
      await call('analyze_combat_recording', { encounterId: ENCOUNTER_ID.toUpperCase(), maxTimelineEvents: 2 }),
    ).toMatchObject({
      encounter: { durationMs: 9000, endReason: 'combat_exit', territoryId: 9, jobId: 19, outcome: 'unknown' },
      capture: { source: 'archive', scope: 'local' },
      retainedRows: 6,
      prePullRows: 1,
      eventCounts: { action_effect: 3, actor_snapshot: 1, combat_end: 1, combat_start: 1 },
      actions: [
        {
          actionId: '1A',
          effectEvents: 3,
          prePullEffects: 1,
          firstElapsedMs: -300,
          observedEffectGapMs: { min: 2500, max: 2501, mean: 2500.5 },
        },
      ],
      timelineTruncated: true,
      timeline: [{ type: 'action_effect', prePull: true, targetIds: ['40000B01'] }, { type: 'combat_start' }],
    });
    expect(await call('analyze_combat_recording', { sourceId: KNIGHT, actionId: 26, fromMs: 0 })).toMatchObject({
      matchedRows: 2,
    });
  });

  it('is one fight when both its archive and its export are imported', async () => {
    const { call, importBytes } = await openRecorder();
    await importBytes(JSON.stringify(DALAMUD));
    await importBytes(JSON.stringify(DALAMUD, null, 2));
    expect((await call('combat_recording_list')).encounters).toMatchObject([{ alsoRecordedBy: [{}] }]);
    expect(await call('combat_breakdown', { outcome: 'unknown' })).toMatchObject({ total: 750 });
  });
});

describe('archive_import', () => {
  async function withInbox() {
    const opened = await openRecorder();
    const [inbox] = (await opened.call('archive_import')).importDirs;
    writeFileSync(join(inbox, 'night.log'), logOf(NIGHT));
    return { ...opened, inbox };
  }

  it('lists the inbox, says what a file holds without storing it, and then imports it with progress', async () => {
    const { call, all, inbox, recorder } = await withInbox();
    expect((await call('archive_import')).files).toMatchObject([{ path: join(inbox, 'night.log') }]);
    const survey = await call('archive_import', { path: 'night.log', dryRun: true });
    expect(survey).toMatchObject({
      format: 'act',
      eventCounts: { death: 3 },
      fights: [{ outcome: 'wipe' }, { outcome: 'kill' }],
    });
    expect(await all()).toEqual([]);

    const reported = [];
    const progress = (done, total) => reported.push(done / total);
    const report = await new Toolbox(recorder).call(
      'agent',
      'archive_import',
      { path: join(inbox, 'night.log') },
      { progress },
    );
    expect(report).toMatchObject({ events: survey.events, encounterCount: 2 });
    expect(reported.at(-1)).toBe(1);
  });

  it('reads nothing outside importDirs, by any route', async () => {
    const { call, inbox } = await withInbox();
    mkdirSync(`${inbox}-other`);
    const outside = join(`${inbox}-other`, 'secret.log');
    writeFileSync(outside, logOf(NIGHT));
    symlinkSync(outside, join(inbox, 'link.log'));
    symlinkSync(`${inbox}-other`, join(inbox, 'door'));
    for (const path of [
      outside,
      '../inbox-other/secret.log',
      '../inbox-other/absent.log',
      'link.log',
      'door/secret.log',
    ]) {
      await expect(call('archive_import', { path }), path).rejects.toMatchObject({ code: 'forbidden' });
    }
    await expect(call('archive_import', { path: 'absent.log' })).rejects.toMatchObject({ code: 'not_found' });
    await expect(call('archive_import', { path: '.' })).rejects.toMatchObject({ code: 'invalid_argument' });
    expect((await call('archive_import')).files).toHaveLength(1);
  });

  it('reads the folders being followed, unless importDirs says otherwise', async () => {
    const path = scratchFolder();
    writeFileSync(join(path, 'old.log'), logOf(NIGHT));
    const connectors = [{ type: 'file', path }];
    const survey = async (settings) =>
      (await openRecorder(settings)).call('archive_import', { path: join(path, 'old.log'), dryRun: true });
    expect(await survey({ connectors })).toMatchObject({ fightCount: 2 });
    await expect(survey({ connectors, importDirs: [] })).rejects.toMatchObject({ code: 'forbidden' });
  });
});
