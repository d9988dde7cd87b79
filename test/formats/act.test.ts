import fc from 'fast-check';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { chatChannel } from '../../src/events/games/ffxiv-chat.js';
import { readPacket } from '../../src/events/packet.js';
import { act } from '../../src/formats/act/act.js';
import {
  actionLine,
  actLine,
  actorLine,
  BOSS,
  chatLine,
  combatFlagLine,
  damageLine,
  deathLine,
  directorLine,
  HEALER,
  healLine,
  hpLine,
  NOBODY,
  PET,
  START,
  statusLine,
  TANK,
  tickLine,
  victoryLine,
  wipeLine,
  zoneLine,
} from '../support/act-lines.js';
import { dataOf, decodeLines, decodeResuming, faultOf, NOW } from './decode-lines.js';

const decode = (...lines) => decodeLines(act, lines);
const typesOf = (...lines) => decode(...lines).map((event) => event.type);
const hitsOf = (...lines) => dataOf(decode(...lines), 'damage');

/** Older layouts of a type 21 or 22 line, from 46 fields up, lack only its last fields. */
function shortened(line, length) {
  const fields = line.split('|');
  return [...fields.slice(0, length - 1), fields.at(-1)].join('|');
}

function as2019(line) {
  const fields = line.split('|');
  return [...fields.slice(0, 33), ...fields.slice(34, 43), '', fields.at(-1)].join('|');
}

afterEach(() => vi.unstubAllEnvs());

describe('ACT actions', () => {
  it('give a cast about the caster and a hit about the target', () => {
    const use = {
      sourceId: TANK.id,
      sourceName: TANK.name,
      targetId: BOSS.id,
      targetName: BOSS.name,
      actionId: '1F',
      actionName: 'Strike',
      sequence: '6',
      x: 100,
      y: 100,
    };
    const hit = {
      amount: 123_456,
      critical: true,
      directHit: false,
      periodic: false,
      hpBefore: BOSS.hp,
      maxHp: BOSS.hp,
    };
    expect(decode(damageLine(5, TANK, BOSS, 123_456, { critical: true, actionId: '001f' }))).toEqual([
      { type: 'cast', timestamp: START + 5, kind: 'combat', subject: TANK.id, data: { ...use, targetCount: 1 } },
      { type: 'damage', timestamp: START + 5, kind: 'combat', subject: BOSS.id, data: { ...use, ...hit } },
    ]);
  });

  it('follow the amount and critical rules of their layout', () => {
    const line = actionLine(0, BOSS, TANK, ['750303', '10054002']);
    expect(hitsOf(line, shortened(line, 46), as2019(line))).toMatchObject([
      { amount: 135_173, critical: false, directHit: false },
      { amount: 135_171, critical: true, directHit: true },
      { amount: 135_171, critical: true, directHit: true },
    ]);
  });

  it("take either critical bit of a player's hit in the layouts between", () => {
    const lines = [
      [TANK, '710103'],
      [TANK, '712003'],
      [BOSS, '710103'],
    ].map(([source, flags]) => shortened(actionLine(0, source, PET, [flags, '10000']), 48));
    expect(hitsOf(...lines).map((hit) => hit.critical)).toEqual([true, true, false]);
  });

  it('are read in all eight slots', () => {
    const effects = ['1', '0', ...Array(12).fill('0'), 'EC730005', '640000'];
    expect(decode(actionLine(0, BOSS, TANK, effects)).slice(1)).toMatchObject([
      { type: 'miss', data: { reason: 'miss' } },
      { type: 'damage', data: { amount: 100, blocked: true } },
    ]);
  });

  it('heal the source when the effect says so', () => {
    const [heal] = dataOf(decode(actionLine(0, TANK, BOSS, ['3', '10000', '200004', '2C001'])), 'heal');
    expect(heal).toMatchObject({
      sourceId: TANK.id,
      targetId: TANK.id,
      amount: 65_538,
      critical: true,
      maxHp: TANK.hp,
    });
  });

  it('credit reflected damage to the target, except in 2019 when the mark meant a combo', () => {
    const line = actionLine(0, BOSS, TANK, ['1D', '0', '3', '90000']);
    expect(hitsOf(line, as2019(line))).toMatchObject([
      { sourceId: TANK.id, targetId: BOSS.id, amount: 9 },
      { sourceId: BOSS.id, targetId: TANK.id, amount: 9 },
    ]);
  });

  it.each([
    ['current', (line) => line],
    ['2020', (line) => shortened(line, 46)],
    ['2019', as2019],
  ])('give one cast for each use on several targets in the %s layout', (_, convert) => {
    const use = (ms) =>
      [TANK, HEALER].map((target, targetIndex) =>
        convert(damageLine(ms, BOSS, target, 1, { targetIndex, targetCount: 2 })),
      );
    expect(typesOf(...use(0), ...use(50)).join(' ')).toBe('cast damage damage cast damage damage');
  });

  it('keep a further target that took no damage or healing', () => {
    const lines = [TANK, HEALER].map((target, targetIndex) =>
      actionLine(0, TANK, target, ['E', '4A0000'], { targetIndex, targetCount: 2 }),
    );
    expect(decode(...lines)).toMatchObject([
      { type: 'cast' },
      { type: 'action_target', kind: 'log', subject: HEALER.id },
    ]);
  });

  it('leave out a target that is nobody', () => {
    expect(decode(actionLine(0, BOSS, NOBODY, []))[0].data).not.toHaveProperty('targetId');
  });

  it('mark only summed ticks as unattributed', () => {
    const [summed, ground] = decode(
      tickLine(0, TANK, BOSS, 70_000),
      tickLine(0, HEALER, TANK, 5, { kind: 'HoT', statusId: '0a1' }),
    );
    expect(summed).toMatchObject({ type: 'damage', data: { amount: 70_000, periodic: true, unattributed: true } });
    expect(ground).toMatchObject({ type: 'heal', data: { sourceId: HEALER.id, statusId: 'A1', periodic: true } });
    expect(ground.data).not.toHaveProperty('unattributed');
  });

  it('show hidden names once they are explained', () => {
    const cast = actLine(20, 0, BOSS.id, BOSS.name, 'B001', '_rsv_45057_x', TANK.id, TANK.name, '4,700');
    const events = decode(cast, actLine(262, 0, 'en', '0A', '_rsv_45057_x', 'Gear Storm'), cast);
    expect(dataOf(events, 'cast_start')).toMatchObject([
      { actionName: '_rsv_45057_x' },
      { actionName: 'Gear Storm', durationMs: 4700 },
    ]);
  });
});

describe('ACT actors', () => {
  it('stand where the line says, to two decimal places, however it spells the number', () => {
    const xOf = (text) => decode(hpLine(0, TANK, 5).replace('100.00', text))[0].data.x;
    const spellings = ['-707.8608', '99,966', '12', '0.00', '-5.960464E-08', '1.5E+02', '', '-', '1.2.3'];
    expect(spellings.map(xOf)).toEqual([-707.86, 99.97, 12, 0, 0, 150, undefined, undefined, undefined]);
  });

  it('have roles, and an ally with a job is no pet', () => {
    const ally = { ...PET, id: '40000C02', job: 24 };
    const events = decode(
      ...[{ ...TANK, id: '10000a01' }, BOSS, PET, ally].map((actor) => actorLine(0, actor)),
      damageLine(0, PET, BOSS, 1),
      damageLine(0, ally, BOSS, 1),
    );
    expect(dataOf(events, 'actor').map(({ actorId, role, ownerId, job }) => [actorId, role, ownerId, job])).toEqual([
      [TANK.id, 'player', undefined, 'PLD'],
      [BOSS.id, 'npc', undefined, undefined],
      [PET.id, 'pet', HEALER.id, undefined],
      [ally.id, 'npc', undefined, 'WHM'],
    ]);
    expect(dataOf(events, 'damage').map((hit) => hit.ownerId)).toEqual([HEALER.id, undefined]);
  });

  it('are not given their HP as an owner in the 2019 layout', () => {
    const [event] = decode(actLine(3, 0, BOSS.id, BOSS.name, 0, '32', '1f40', 0, 0, 0, '', 5, 6, 1, 2, 3));
    expect(event.data).toEqual({
      actorId: BOSS.id,
      name: BOSS.name,
      role: 'npc',
      x: 1,
      y: 2,
      level: 50,
      maxHp: 8000,
      npcId: 6,
    });
  });

  it('have HP with the sequence and shield where the line gives them', () => {
    const landed = actLine(37, 0, TANK.id, TANK.name, '000000FF', 150, 200, 1, 1, 25);
    expect(dataOf(decode(landed, hpLine(0, TANK, 0)), 'hp')).toEqual([
      { actorId: TANK.id, name: TANK.name, hp: 150, maxHp: 200, shieldPercent: 25, sequence: 'FF' },
      { actorId: TANK.id, name: TANK.name, hp: 0, maxHp: TANK.hp, x: 100, y: 100 },
    ]);
  });

  it('have statuses whose seconds may have a decimal comma or no limit', () => {
    const events = decode(...['20,00', '9999.00'].map((seconds) => statusLine(0, HEALER, TANK, { seconds })));
    expect(events.map((event) => [event.subject, event.data.durationMs])).toEqual([
      [TANK.id, 20_000],
      [TANK.id, undefined],
    ]);
  });

  it('get the statuses of their first list only when the log starts in mid-zone', () => {
    const list = actLine(
      38,
      0,
      TANK.id,
      TANK.name,
      '13',
      1,
      2,
      ...Array(11).fill(0),
      '03004A',
      'C1200000',
      HEALER.id,
      0,
      0,
      0,
    );
    expect(dataOf(decode(list, list), 'status_gain')).toMatchObject([
      { statusId: '4A', stacks: 3, durationMs: 10_000, sourceId: HEALER.id },
    ]);
    expect(typesOf(zoneLine(0), list)).toEqual(['map_change', 'hp']);
  });
});

describe('ACT marks', () => {
  it("follow the game's combat flag and not ACT's", () => {
    const lines = [
      [1, 0, 1, 0],
      [1, 1, 0, 1],
      [0, 1, 1, 0],
      [0, 0, 0, 1],
    ].map((flags) => actLine(260, 0, ...flags));
    expect(typesOf(...lines)).toEqual(['combat_flags', 'combat_start', 'combat_flags', 'combat_end']);
  });

  it('count a fade-out with its fade-in as one wipe, and a lone fade-in as another', () => {
    const events = decode(
      wipeLine(0),
      directorLine(3000, '4000000F'),
      directorLine(90_000, '40000010'),
      victoryLine(200_000),
    );
    expect(dataOf(events, 'combat_end').map((end) => `${end.mark} ${end.outcome}`)).toEqual([
      'duty wipe',
      'duty wipe',
      'duty kill',
    ]);
  });

  it('tell which zone was left', () => {
    expect(decode(zoneLine(0, 10), zoneLine(1, 11, 'Annex'))[1].data).toEqual({
      from: 10,
      to: 11,
      name: 'Annex',
      game: 'ffxiv',
    });
  });
});

describe('ACT chat', () => {
  it('shares its channels with XivChatType names and numbers', () => {
    const channels = decode(...['000c', '000D', '0839', '0065'].map((code) => chatLine(0, '', 'hi', code))).map(
      (event) => event.data.channel,
    );
    expect(channels).toEqual(['tell', 'tell', 'system', 'cross_linkshell2']);
    expect(['TellOutgoing', 13, '2105', 'crosslinkshell2'].map((type) => chatChannel(type).channel)).toEqual(channels);
  });

  it('sets battle text apart and drops its glyphs', () => {
    const [event] = decode(chatLine(0, '', '  \ue06f It takes \ue061\ue062 damage.', '0aa9'));
    expect(event).toMatchObject({ type: 'battle_text', kind: 'log' });
    expect(event.data).toEqual({ channel: 'damage', message: 'It takes 12 damage.', code: '0AA9' });
  });

  it('keeps a bar in the text, and the original of text that had markup', () => {
    const marked = "a|b \x02'\x04\x03\x01\x01\x03Ward\x02\x1d\x01\x03II";
    expect(decode(chatLine(0, '', marked))[0].data).toMatchObject({ message: 'a|b Ward II', original: marked });
  });

  it("frees a sender's name of its slot and world", () => {
    const senders = ['\ue091Una Far-walkerZodiark', '\ue090바람초코보', '초코보', TANK.name];
    const events = decode(
      actorLine(0, { ...TANK, name: '바람', world: '초코보' }),
      ...senders.map((sender) => chatLine(0, sender, 'hi')),
    );
    expect(dataOf(events, 'chat').map((chat) => [chat.sender, chat.world])).toEqual([
      ['Una Far-walker', 'Zodiark'],
      ['바람', '초코보'],
      ['초코보', undefined],
      [TANK.name, undefined],
    ]);
  });
});

describe('ACT lines', () => {
  const fight = [
    actorLine(0, HEALER),
    actorLine(0, PET),
    zoneLine(0),
    actLine(262, 0, 'en', '04', '_rsv_1', 'Glow'),
    combatFlagLine(1, true),
    combatFlagLine(1, false),
    healLine(2, { ...PET, ownerId: undefined }, TANK, 9, { actionName: '_rsv_1' }),
    damageLine(3, BOSS, TANK, 9, { targetIndex: 1, targetCount: 2 }),
    tickLine(3, TANK, BOSS, 9),
    statusLine(3, TANK, BOSS),
    chatLine(4, HEALER.name + HEALER.world, 'sorry'),
    deathLine(5, TANK, BOSS),
    wipeLine(6),
    directorLine(7, '4000000F'),
  ];

  it('without a neutral meaning keep their fields', () => {
    const events = decode(
      actLine(27, 0, TANK.id, TANK.name, '01', '02', '00A1'),
      actLine(261, 0, 'Add', BOSS.id, '__proto__', 'x', 'PosX', '1,5'),
      actLine(999, 0, 'a', ''),
    );
    expect(events.map(({ kind, type, data }) => [kind, type, data])).toEqual([
      ['log', 'head_marker', { targetId: TANK.id, targetName: TANK.name, markerId: 'A1', fields: ['01', '02'] }],
      ['log', 'actor_memory', { operation: 'Add', actorId: BOSS.id, values: { ['__proto__']: 'x', PosX: 1.5 } }],
      ['log', 'act_999', { fields: ['a', ''] }],
    ]);
  });

  it('of type 252 are packets', () => {
    const header = ['00000020', TANK.id, TANK.id, '00000003', '01230014', '00000000', '00000000', '00000000'];
    expect(decode(actLine(252, 7, ...header, ''))).toMatchObject([
      { type: 'packet', timestamp: START + 7, data: { opcode: 0x123 } },
    ]);
  });

  it('decode alike with spaces after their hashes', () => {
    expect(decode(...fight.map((line) => `${line}  `))).toEqual(decode(...fight));
  });

  it('decode alike with their hashes stripped', () => {
    expect(decode(...fight.map((line) => line.slice(0, -17)))).toEqual(decode(...fight));
  });

  it.each(['1970-01-01T09:00:00.0000000+09:00', '0001-01-01T00:00:00.0000000+00:00', '2026-01-10T20:00:00.000', '0'])(
    'are malformed with the time %s',
    (time) => expect(faultOf(() => decode(`02|${time}|${TANK.id}|${TANK.name}|`))).toBe('malformed_input'),
  );

  it.each(['UTC', 'Asia/Seoul', 'America/Denver'])('keep their own offset on a host in %s', (zone) => {
    vi.stubEnv('TZ', zone);
    expect(decode('36|2026-01-10T15:00:00.0009999-05:00|0|1|')[0].timestamp).toBe(START);
  });

  it('are malformed when the last one was cut anywhere, and decode when it is whole', () => {
    const decoder = act.createDecoder({ now: NOW });
    const line = damageLine(0, TANK, BOSS, 9);
    decoder.decode(zoneLine(0));
    for (let length = 1; length < line.length; length++) {
      expect(faultOf(() => decoder.decode(line.slice(0, length), true))).toBe('malformed_input');
    }
    expect(decoder.decode(line, true)).toHaveLength(2);
  });

  it('give the same events in any order when resumed at every line', () => {
    const lines = fc.array(fc.constantFrom(...fight), { maxLength: 40, size: 'max' });
    fc.assert(
      fc.property(lines, (chosen) => {
        expect(decodeResuming(act, chosen)).toEqual(decode(...chosen));
      }),
      { seed: 1, numRuns: 50 },
    );
  });

  it('give an event or a clear error whatever a field holds', () => {
    const spoil = (line, index, text) => line.split('|').toSpliced(index, 1, text).join('|');
    fc.assert(
      fc.property(fc.constantFrom(...fight), fc.nat(20), fc.string(), (line, index, text) => {
        const fault = faultOf(() => expect(decode(spoil(line, index, text))).not.toEqual([]));
        expect([undefined, 'malformed_input']).toContain(fault);
      }),
      { seed: 1, numRuns: 1000 },
    );
  });

  it('give a packet or a clear error however a packet line is spoilt', () => {
    const words = ['00000028', '10000A01', '10000A01', '00000003', '014C0014', ...Array(5).fill('0000BEEF')];
    const word = fc.oneof(fc.nat(64), fc.nat(0xffffffff)).map((value) => value.toString(16).padStart(8, '0'));
    const edit = fc.tuple(fc.nat(10), fc.nat(10), fc.array(fc.oneof(word, fc.string()), { maxLength: 2 }));
    expect(decode(actLine(252, 0, ...words))).toMatchObject([{ type: 'packet', data: { opcode: 0x14c, length: 40 } }]);
    fc.assert(
      fc.property(edit, ([at, removed, added]) => {
        const line = actLine(252, 0, ...words.toSpliced(at, removed, ...added));
        const fault = faultOf(() => expect(readPacket(decode(line)[0].data)?.bytes.length).toBeGreaterThanOrEqual(16));
        expect([undefined, 'malformed_input']).toContain(fault);
      }),
      { seed: 1, numRuns: 2000 },
    );
  });

  it('leave a state of bounded size', () => {
    const sizeAfter = (count) => {
      const decoder = act.createDecoder({ now: NOW });
      for (let n = 1000; n < 1000 + count; n++) {
        decoder.decode(actorLine(0, { ...TANK, name: `Name ${n}` }));
        decoder.decode(actorLine(0, { ...PET, id: `4000${n}` }));
        decoder.decode(actLine(262, 0, 'en', '04', `_rsv_${n}`, 'Glow'));
      }
      return JSON.stringify(decoder.save()).length;
    };
    expect(sizeAfter(2000)).toBe(sizeAfter(500));
  });
});
