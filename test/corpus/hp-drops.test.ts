// A line type or effect that takes HP, and that a decoder misses, shows here as a drop that no hit explains.
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { roleOf } from '../../src/combat/roles.js';
import { groupBy } from '../../src/common/collections.js';
import { act } from '../../src/formats/act/act.js';
import { wow } from '../../src/formats/wow/wow.js';
import { decodeLines, tally } from '../formats/decode-lines.js';
import { corpusPath } from '../support/corpus.js';

/** FFXIV lands a hit up to 3 s after its line. */
const LANDING_MS = 3000;
/** WoW can write another line, with the new HP, just before the hit's own. */
const LATE_LINE_MS = 100;
/** Buffs to maximum HP. Gaining one lowers a percentage, and losing one takes HP before the maximum shows it. */
const isStaminaBuff = ({ data }) => data.statusName === 'Blood Pact' || data.statusId === '21562';

function playerOf({ type, data }) {
  const id = type === 'cast' ? data.sourceId : type === 'hp' ? data.actorId : data.targetId;
  return id && roleOf(id, {}) === 'player' ? id : undefined;
}

/** Pays for a drop out of hits, each point of which is spent once. A drop in percent spends whole hits. */
function spend(hits, lost, inPercent) {
  const available = hits.reduce((sum, hit) => sum + hit.left, 0);
  if (available < (inPercent ? 1 : lost)) return false;
  let owed = inPercent ? available : lost;
  for (const hit of hits) {
    const paid = Math.min(hit.left, owed);
    hit.left -= paid;
    owed -= paid;
  }
  return true;
}

/** The cause of each drop in one player's HP. */
function causesOfDrops(events) {
  const hits = events.flatMap(({ type, timestamp, data }, index) =>
    type === 'damage' ? { index, timestamp, sequence: data.sequence, left: data.amount } : [],
  );
  const causes = [];
  let last = { index: 0, hp: 0, maxHp: 0 };
  for (const [index, { timestamp, data }] of events.entries()) {
    const [hp, maxHp] = [data.hp ?? data.hpAfter, data.maxHp ?? last.maxHp];
    if (hp === undefined) continue;
    const landed = (untilMs, untilIndex) =>
      hits.filter(
        (hit) =>
          hit.index <= untilIndex &&
          hit.timestamp <= untilMs &&
          hit.timestamp >= timestamp - LANDING_MS &&
          (hit.sequence === undefined || hit.sequence === data.sequence),
      );
    const pays = (some) => spend(some, last.hp - hp, data.hpInPercent);
    const tests = {
      hits: () => pays(landed(timestamp, index)),
      hitLoggedJustAfter: () => pays(landed(timestamp + LATE_LINE_MS, Infinity)),
      changedMaximum: () => maxHp < last.maxHp || events.slice(last.index, index).some(isStaminaBuff),
      lifeTap: () =>
        events.slice(last.index, index).some((event) => event.type === 'cast' && event.data.actionName === 'Life Tap'),
      deathWithoutHit: () => hp === 0,
      unexplained: () => true,
    };
    if (hp < last.hp) causes.push(Object.keys(tests).find((cause) => tests[cause]()));
    last = { index, hp, maxHp };
  }
  return causes;
}

// The other logs have no readings of HP.
it.each([
  ['act/ramuh-wipe-2020.log', { hits: 60, changedMaximum: 1, deathWithoutHit: 7 }],
  ['act/heavyweight-korean-2026.log', { hits: 1, changedMaximum: 1 }],
  ['wow/classic-raid-kill.txt', { hits: 274, lifeTap: 9, changedMaximum: 20 }],
  ['wow/wrath-arena-feign-death.txt', { hits: 108, unexplained: 1 }],
  ['wow/retail-arena-korean.txt', { hits: 352, hitLoggedJustAfter: 1, changedMaximum: 1 }],
])("explains the drops of players' HP in %s", (file, expected) => {
  const lines = readFileSync(corpusPath(file), 'utf8').split(/\r?\n/).filter(Boolean);
  const events = decodeLines(file.startsWith('act') ? act : wow, lines).filter(playerOf);
  const causes = [...groupBy(events, playerOf).values()].flatMap(causesOfDrops);
  expect(tally(causes, (cause) => cause)).toEqual(expected);
});
