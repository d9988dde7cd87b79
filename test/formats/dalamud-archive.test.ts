import { describe, expect, it } from 'vitest';
import { dalamudArchive } from '../../src/formats/dalamud/dalamud-archive.js';
import { EncounterDocument } from '../../src/formats/dalamud/encounter-document.js';
import { dataOf, NOW, stored } from './decode-lines.js';

const STARTED_AT = Date.UTC(2026, 2, 1);
const ENCOUNTER_ID = 'feedfacefeedfacefeedfacefeedface';
const [KNIGHT, OGRE, SPRITE, NOBODY] = [0x10000a01, 0x40000b01, 0x40000c01, 0xe0000000];

const effect = (effectType, value, params = {}) => ({
  effectType,
  param0: 0,
  param1: 0,
  param2: 0,
  param3: 0,
  param4: 0,
  value,
  ...params,
});
const action = (effects, more = {}) => ({
  type: 'action_effect',
  sourceId: KNIGHT,
  ownerId: NOBODY,
  actionId: 31,
  actionName: 'Cleave',
  targets: [{ targetId: OGRE, effects }],
  ...more,
});
const snapshot = (sourceId, dead, more = {}) => ({
  type: 'actor_snapshot',
  sourceId,
  ownerId: 0,
  hp: dead ? 0 : 900,
  dead,
  jobId: 0,
  ...more,
});

function recording(rows, encounter = {}) {
  const all = [{ type: 'combat_start', partialStart: true }, ...rows, { type: 'combat_end', reason: 'logout' }];
  const ended = { endedAt: STARTED_AT + 9000, endReason: 'logout' };
  return {
    formatVersion: 1,
    scope: 'all',
    encounter: {
      id: ENCOUNTER_ID,
      startedAt: STARTED_AT,
      ...ended,
      territoryId: 77,
      jobId: 21,
      partialStart: true,
      droppedEvents: 4,
      ...encounter,
    },
    events: all.map((row, index) => ({ id: 10 + index, timestamp: STARTED_AT + index, elapsedMs: index, ...row })),
  };
}

const decodeDocument = (document) => new EncounterDocument(document).decode();
const eventsOf = (...rows) => stored(decodeDocument(recording(rows)).events);

async function decodePieces(pieces, batches = []) {
  for await (const batch of dalamudArchive.decode(pieces, { now: NOW })) batches.push(batch);
  return batches;
}

describe("DalamudMCP's rows", () => {
  it('lie between marks that carry the summary', () => {
    const marks = { mark: 'encounter', encounterId: ENCOUNTER_ID };
    expect(eventsOf()).toMatchObject([
      {
        type: 'combat_start',
        timestamp: STARTED_AT,
        data: { ...marks, game: 'ffxiv', partialStart: true, territoryId: 77, jobId: 21 },
      },
      { type: 'combat_end', timestamp: STARTED_AT + 9000, data: { ...marks, reason: 'logout', droppedEvents: 4 } },
    ]);
  });

  it('end at the last row when the fight was still running', () => {
    const document = recording([action([])], { endedAt: null, endReason: null });
    document.events.pop();
    const end = decodeDocument(document).events.at(-1);
    expect(end).toMatchObject({ type: 'combat_end', timestamp: STARTED_AT + 1, data: { reason: 'unfinished' } });
  });

  it('give a cast with the fields of the row, and its hits', () => {
    const fields = { actionType: 1, globalSequence: 255, sourceSequence: 3, animationLock: 0.6, prePull: true };
    const events = eventsOf(
      action([effect(3, 40_000, { param0: 0x60, param3: 2, param4: 0x40 }), effect(14, 9)], fields),
    );
    const parties = {
      sourceId: '10000A01',
      targetId: '40000B01',
      actionId: '1F',
      actionName: 'Cleave',
      sequence: 'FF',
    };
    expect(dataOf(events, 'cast')).toEqual([{ ...parties, ...fields, targetCount: 1, rowId: 11 }]);
    expect(dataOf(events, 'damage')).toEqual([
      { ...parties, amount: 171_072, critical: true, directHit: true, periodic: false },
    ]);
  });

  it("take a heal's critical bit from its own byte, and turn effects to and from the caster", () => {
    const events = eventsOf(action([effect(4, 50, { param1: 0x20, param4: 0x80 }), effect(3, 7, { param4: 0xa0 })]));
    expect(dataOf(events, 'heal')).toMatchObject([
      { sourceId: '10000A01', targetId: '10000A01', amount: 50, critical: true },
    ]);
    expect(dataOf(events, 'damage')).toMatchObject([{ sourceId: '40000B01', targetId: '10000A01', amount: 7 }]);
  });

  it('give a death only to an actor that was seen alive', () => {
    const events = eventsOf(
      snapshot(OGRE, true),
      snapshot(KNIGHT, false, { jobId: 21 }),
      snapshot(KNIGHT, true),
      snapshot(SPRITE, false, { ownerId: KNIGHT }),
    );
    expect(dataOf(events, 'death')).toEqual([{ targetId: '10000A01' }]);
    expect(dataOf(events, 'actor')).toMatchObject([
      { role: 'npc' },
      { role: 'player', job: 'WAR' },
      { dead: true },
      { role: 'pet', ownerId: '10000A01' },
    ]);
  });

  it('give casts and statuses, and a removal the source of its status', () => {
    const cast = { sourceId: OGRE, actionId: 16, targetId: NOBODY, totalCastTime: 2.7 };
    const status = { targetId: OGRE, statusId: 160 };
    const events = eventsOf(
      { type: 'cast_start_observed', ...cast },
      { type: 'cast_end_observed', ...cast },
      { type: 'status_observed', ...status, sourceId: KNIGHT, param: 2, remainingTime: 14.5 },
      { type: 'status_removed_observed', ...status },
    );
    expect(events.slice(1, -1)).toMatchObject([
      { type: 'cast_start', subject: '40000B01', data: { actionId: '10', durationMs: 2700 } },
      { type: 'cast_stop', data: { actionId: '10', reason: 'ended' } },
      { type: 'status_gain', subject: '40000B01', data: { statusId: 'A0', stacks: 2, durationMs: 14_500 } },
      { type: 'status_loss', data: { statusId: 'A0', sourceId: '10000A01' } },
    ]);
  });

  it('are kept when of an unknown type, and reported when invalid', () => {
    const { events, problems } = decodeDocument(
      recording([{ type: 'weather', id: 5, rain: true }, action([], { sourceId: 'me' })]),
    );
    expect(dataOf(events, 'dalamud_row')).toMatchObject([{ type: 'weather', rain: true }]);
    expect(problems).toEqual([{ position: 'row 3', message: expect.stringContaining('sourceId') }]);
    expect(events.at(-1).data.invalidRows).toBe(1);
  });
});

describe("DalamudMCP's files", () => {
  const document = recording([action([effect(3, 12)], { actionName: '強打' })]);
  const compact = JSON.stringify(document);

  it.each([
    ['compact', compact],
    ['indented with CRLF and a BOM', `\ufeff${JSON.stringify(document, null, 2).replaceAll('\n', '\r\n')}`],
    ['bare', JSON.stringify({ events: document.events, encounter: document.encounter, scope: 'all' })],
  ])('decode alike when %s, a byte at a time', async (_, text) => {
    const bytes = Buffer.from(text);
    const batches = await decodePieces([...bytes].map((byte) => Buffer.of(byte)));
    expect(dalamudArchive.recognises(bytes)).toBe(true);
    expect(batches.flatMap((batch) => batch.events)).toEqual(decodeDocument(document).events);
  });

  it('are not confused with other JSON', () => {
    for (const text of ['{"type":"note","data":{"encounter":{}}}', '{"formatVersion":1,"rows":[]}', '[]']) {
      expect(dalamudArchive.recognises(Buffer.from(text))).toBe(false);
    }
  });

  it('yield a long fight in batches', async () => {
    const batches = await decodePieces([Buffer.from(JSON.stringify(recording(Array(1500).fill(action([])))))]);
    expect(batches.map((batch) => batch.events.length)).toEqual([400, 400, 400, 302]);
  });

  it.each([
    ['truncated', compact.slice(0, -20), 'truncated or corrupt'],
    ['without rows', JSON.stringify({ encounter: document.encounter }), 'events'],
    ['of a later version', JSON.stringify({ ...document, formatVersion: 2 }), 'only version 1'],
    ['full of invalid rows', JSON.stringify({ ...document, events: Array(101).fill(0) }), 'rows are invalid'],
  ])('yield nothing when %s', async (_, text, message) => {
    const batches = [];
    await expect(decodePieces([Buffer.from(text)], batches)).rejects.toMatchObject({
      code: 'malformed_input',
      message: expect.stringContaining(message),
    });
    expect(batches).toEqual([]);
  });

  it('are refused as soon as they pass the limit', async () => {
    let mebibytes = 0;
    function* endless() {
      const piece = Buffer.alloc(2 ** 20, ' ');
      while (++mebibytes) yield piece;
    }
    await expect(decodePieces(endless())).rejects.toMatchObject({ code: 'limit_exceeded' });
    expect(mebibytes).toBe(33);
  });
});
