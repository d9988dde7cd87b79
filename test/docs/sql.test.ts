import { expect, it } from 'vitest';
import { openRecorder } from '../support/harness.js';
import { blocksOf } from './pages.js';

const T0 = Date.UTC(2026, 0, 1);
const at = (ms, type, data) => ({ type, timestamp: T0 + ms, data });
const by = (name) => ({ sourceId: name, sourceName: name });
const on = (name) => ({ targetId: name, targetName: name });
const hit = (ms, from, to, amount, critical = false) =>
  at(ms, 'damage', { ...by(from), ...on(to), actionName: `${from}'s swing`, amount, critical });

const EVENTS = [
  at(0, 'map_change', { to: 1, name: 'Cave' }),
  ...['Ann', 'Bo'].map((name) => at(0, 'actor', { actorId: name, name, role: 'player', maxHp: 50 })),
  at(0, 'actor', { actorId: 'Ogre', name: 'Ogre', role: 'npc' }),
  at(0, 'combat_start', { name: 'Ogre' }),
  at(500, 'frame', { ms: 10 }),
  at(600, 'frame', { ms: 20 }),
  at(1000, 'cast', { ...by('Ann'), actionName: 'Rage' }),
  at(1000, 'status_gain', { ...by('Ann'), ...on('Ann'), statusName: 'Rage' }),
  hit(2000, 'Bo', 'Ogre', 200),
  at(3500, 'cast', { ...by('Ann'), actionName: 'Slash' }),
  hit(3500, 'Ann', 'Ogre', 100, true),
  hit(7000, 'Ann', 'Ogre', 200),
  hit(15_000, 'Ann', 'Ogre', 300),
  at(15_500, 'packet', { direction: 'receive', opcode: 7, hex: '01' }),
  hit(16_000, 'Ogre', 'Bo', 60),
  at(16_000, 'death', on('Bo')),
  at(16_040, 'packet', { direction: 'receive', opcode: 9, hex: '02' }),
  at(17_000, 'combat_end', { outcome: 'wipe' }),
  at(20_000, 'map_change', { to: 2, name: 'Town' }),
  at(21_000, 'frame', { ms: 40 }),
  ...['Ready', 'Opening', 'Writing'].map((message) => at(22_000, 'log', { level: 'information', message })),
  at(22_000, 'log', { level: 'error', message: 'Save failed' }),
  at(23_000, 'chat', { channel: 'say', message: 'That ogre!' }),
  ...[1, 2].map((reqId) => at(24_000, 'request', { reqId })),
  at(25_000, 'reply', { reqId: 1 }),
];

const ANSWERS = [
  [
    ['Rage', null],
    ['Slash', 2500],
  ],
  [['2026-01-01T00:00:01.000Z', 'Ann', 'Rage', 100]],
  [[expect.any(Number), 2, 9, 40]],
  [
    ['Cave', 15, expect.closeTo(19.9)],
    ['Town', 40, 40],
  ],
  [['Save failed', ['Opening', 'Writing']]],
  [
    ['Ann', 75, 1 / 3],
    ['Bo', 25, 0],
  ],
  [
    ['Ann', 500],
    ['Bo', 200],
    ['Ogre', 60],
  ],
  [['Ogre', 'Bo', "Ogre's swing"]],
  [[2]],
  [
    ['log', 'Save failed'],
    ['chat', 'That ogre!'],
  ],
];

it('has recipes that give the right rows', async () => {
  const { push, call } = await openRecorder();
  await push(EVENTS);
  await call('network_capture_start', { since: T0, before: T0 + 20_000 });
  const [{ sessionId }] = (await call('network_capture_status')).captures;
  const answers = [];
  for (const sql of blocksOf('docs/sql.md', 'sql'))
    answers.push(await call('query_sql', { sql, sessionId }).then(({ rows }) => rows, String));
  expect(answers).toEqual(ANSWERS);
});
