import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, it } from 'vitest';
import { BOSS, damageLine, TANK, victoryLine } from '../support/act-lines.js';
import { openRecorder, scratchFolder } from '../support/harness.js';
import { isLong, noise, seeded, upTo } from './support.js';

const FIGHT = `${[...upTo(30).map((hit) => damageLine(hit * 100, TANK, BOSS, hit + 1)), victoryLine(4000)].join('\n')}\n`;

function select(path, sql) {
  const db = new Sqlite(path);
  const rows = db.prepare(sql).all();
  db.close();
  return rows;
}

/** A data directory with a copy of the file in which one bit of `body` is flipped. */
function damagedCopy(path, body, random) {
  const bytes = readFileSync(path);
  expect(bytes.includes(body)).toBe(true);
  // A short fight's part is the same bytes as its chunk in the log.
  while (bytes.includes(body)) bytes[bytes.indexOf(body) + random(body.length)] ^= 1 << random(8);
  const data = scratchFolder();
  writeFileSync(join(data, 'afterlog.db'), bytes);
  return data;
}

it('reports a flipped bit in any chunk or archive part, loses only that, and never returns it as data', async () => {
  const random = seeded('bits');
  const whole = await openRecorder();
  await whole.push(upTo(40).map((index) => ({ type: `type${index % 4}`, data: { text: noise(index, 40) } })));
  const { encounters: encounterIds } = await whole.importBytes(FIGHT);

  const breakdown = ({ call }) => call('combat_breakdown', { encounterIds });
  const [events, figures] = [await whole.all(), await breakdown(whole)];
  await whole.recorder.close();
  const path = join(whole.data, 'afterlog.db');
  const bodies = select(
    path,
    `WITH held AS (SELECT body_id, type_id FROM chunks UNION SELECT body_id, value FROM pools, json_each(type_ids))
      SELECT body, group_concat(type) AS types, max(id IN (SELECT body_id FROM archive_parts)) AS archived FROM bodies
      LEFT JOIN (SELECT body_id, type FROM held JOIN types ON types.id = type_id) ON body_id = id GROUP BY body`,
  );
  expect(bodies.some(({ archived }) => archived)).toBe(true);

  for (const { body, types, archived } of upTo(isLong ? 25 : 2).flatMap(() => bodies)) {
    const damaged = await openRecorder({}, damagedCopy(path, body, random));
    expect((await damaged.recorder.upkeep.verify()).problems[0]).toMatch(/is corrupt/);
    expect(await damaged.all()).toEqual(events.filter((event) => !types?.split(',').includes(event.type)));
    expect(await damaged.call('events_stats')).toMatchObject({ historyLost: types !== null });
    const answer = await breakdown(damaged).catch(({ code }) => code);
    expect(archived ? [figures, 'corrupt_data'] : [figures]).toContainEqual(answer);
    await damaged.recorder.close();
  }
});

it('loses only the chunk whose pages no longer link up, and goes on recording once it has expired', async () => {
  const whole = await openRecorder();
  // Rare types of one kind would share a chunk.
  const kinds = Object.entries({ long: 'data', other: 'log' });
  await whole.push(kinds.map(([type, kind]) => ({ type, kind, data: { text: noise(type, 40_000) } })));
  await whole.recorder.upkeep.settle();
  await whole.recorder.close();
  const path = join(whole.data, 'afterlog.db');
  const [{ pageno, pgsize }] = select(path, "SELECT * FROM dbstat WHERE name = 'bodies' AND pagetype = 'overflow'");
  const bytes = readFileSync(path);
  // The highest bit of the next page's number.
  bytes[(pageno - 1) * pgsize] ^= 0x80;
  writeFileSync(path, bytes);

  const damaged = await openRecorder({}, whole.data);
  const page = await damaged.call('query_events', { afterId: 0, maxBytes: 100_000 });
  expect(page).toMatchObject({ historyLost: true, events: [{ type: 'other' }] });
  expect((await damaged.recorder.upkeep.verify()).problems).toContainEqual(expect.stringMatching(/1 long.*is corrupt/));
  await damaged.recorder.close();

  const { push, recorder, all } = await openRecorder({ retention: { kinds: { data: { maxCount: 1 } } } }, whole.data);
  await push([{ type: 'later' }]);
  await recorder.upkeep.settle();
  expect(await all()).toMatchObject([{ type: 'other' }, { type: 'later' }]);
  expect(await recorder.upkeep.verify()).toMatchObject({ chunks: 2, events: 2 });
});

it('reports a fight that lost events with a damaged unsealed row', async () => {
  const { push, recorder, data } = await openRecorder();
  const hit = { type: 'damage', data: { sourceId: TANK.id, targetId: BOSS.id, amount: 5 } };
  for (const events of [[{ type: 'combat_start' }], [hit, hit], [hit]]) await push(events);
  await recorder.close();
  const path = join(data, 'afterlog.db');
  const [, { body }] = select(path, 'SELECT body FROM raw_rows ORDER BY seq');
  const damaged = await openRecorder({}, damagedCopy(path, body, seeded('raw')));
  expect((await damaged.recorder.upkeep.verify()).problems).toContainEqual(expect.stringMatching(/has lost 2 of its/));
});
