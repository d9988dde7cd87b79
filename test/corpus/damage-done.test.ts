// Counts damage done and friendly fire from the raw lines, with none of the decoders' code.
import { readdirSync, readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { corpusPath } from '../support/corpus.js';
import { openRecorder } from '../support/harness.js';

const logsOf = (game) => readdirSync(corpusPath(game)).filter((name) => !name.endsWith('.json'));

async function open(game, name) {
  const text = readFileSync(corpusPath(game, name), 'utf8');
  const { call, importBytes } = await openRecorder();
  await importBytes(text, { year: 2024 });
  return { call, lines: text.split(/\r?\n/) };
}

class Tally {
  bySource = {};
  add(id, figure, amount) {
    // In one log, a mirror image's hit that a shield reduced has no line from the shield.
    if (figure === 'absorbed' && id.startsWith('Creature')) return;
    if (amount > 0) this.bySource[id] = { ...this.bySource[id], [figure]: (this.bySource[id]?.[figure] ?? 0) + amount };
  }
}

async function damageBySource(call) {
  const { rows } = await call('combat_breakdown', { side: 'all', mergePets: false, count: 1000, maxBytes: 1 << 20 });
  const tally = new Tally();
  for (const row of rows)
    for (const figure of ['total', 'friendlyFire', 'absorbed']) tally.add(row.id, figure, row[figure]);
  return tally.bySource;
}

const HIT = /^(SWING_DAMAGE|RANGE_DAMAGE|SPELL_DAMAGE|SPELL_PERIODIC_DAMAGE|DAMAGE_SHIELD|DAMAGE_SPLIT)$/;
const [FRIENDLY, NOBODY] = [0x10, '0000000000000000'];

it.each(logsOf('wow'))('%s', async (name) => {
  const { call, lines } = await open('wow', name);
  const tally = new Tally();
  for (const line of lines) {
    const fields = (line.split('  ')[1] ?? '').replace(/"[^"]*"/g, '').split(',');
    const [event, sourceId, , sourceFlags, , , , targetFlags] = fields;
    if (sourceId === NOBODY) continue;
    const isFriendly = event === 'DAMAGE_SPLIT' || (sourceFlags & FRIENDLY) === (targetFlags & FRIENDLY);
    const hit = fields.slice(0, /^(ST|AOE)$/.test(fields.at(-1)) ? -1 : undefined).slice(-10);
    if (HIT.test(event)) tally.add(sourceId, isFriendly ? 'friendlyFire' : 'total', Number(hit[0]));
    // Afterlog reads this from the hits, so the shields' own lines are a second witness.
    const shielded = fields.at(/^(nil|1)$/.test(fields.at(-1)) ? -3 : -2);
    if (event === 'SPELL_ABSORBED' && !isFriendly) tally.add(sourceId, 'absorbed', Number(shielded));
  }
  expect(await damageBySource(call)).toEqual(tally.bySource);
});

it.each(logsOf('act'))('%s', async (name) => {
  const { call, lines } = await open('act', name);
  const rows = lines.map((line) => line.toUpperCase().split('|'));
  const pets = new Set(
    rows.filter((row) => row[0] === '03' && row[6].startsWith('10') && row.length > 17).map((row) => row[2]),
  );
  const isOurs = (id) => id.startsWith('10') || pets.has(id);
  const tally = new Tally();
  for (const row of rows.filter(([type]) => type === '21' || type === '22')) {
    for (let index = 8; index < 24; index += 2) {
      const [flags, value] = [row[index], row[index + 1]].map((word) => Number.parseInt(word, 16));
      if (![3, 5, 6].includes(flags & 0xff)) continue;
      const amount = (value >>> 16) + (value & 0x4000 ? (value & 0xff) * (row.length <= 46 ? 0xffff : 0x10000) : 0);
      const targetId = value & 0x8000 ? row[2] : row[6];
      tally.add(row[2], isOurs(row[2]) === isOurs(targetId) ? 'friendlyFire' : 'total', amount);
    }
  }
  expect(await damageBySource(call)).toEqual(tally.bySource);
  for (const metric of ['damage', 'healing']) {
    const { rows, unattributed } = await call('combat_breakdown', { metric });
    expect(rows.reduce((sum, row) => sum + (row.estimatedTicks ?? 0), 0)).toBe(unattributed);
  }
});

it.each(['act', 'wow'].flatMap((game) => logsOf(game).map((name) => [game, name])))(
  'counts the deaths of %s/%s by the blows that combat_deaths names',
  async (game, name) => {
    const { call } = await open(game, name);
    const { deaths } = await call('combat_deaths', { maxBytes: 1 << 20 });
    const { rows } = await call('combat_breakdown', { metric: 'deaths', by: 'ability' });
    expect(rows.flatMap((row) => Array(row.total).fill(row.name)).sort()).toEqual(
      deaths.map(({ noLethalHit, killingBlow }) => (noLethalHit ? 'No lethal hit' : killingBlow.actionName)).sort(),
    );
  },
);

it("credits a real raid's ticks to the DoTs and HoTs that its players cast, and to no other status", async () => {
  const { call } = await open('act', 'ramuh-wipe-2020.log');
  const ticking = async (metric) => {
    const { rows } = await call('combat_breakdown', { metric, thenBy: 'ability', maxBytes: 1 << 20 });
    const names = rows.flatMap((row) => row.rows.filter((own) => own.estimatedTicks).map((own) => own.name));
    return [...new Set(names)].sort().join(', ');
  };
  expect(await ticking('damage')).toBe(
    'Bio III, Biolysis, Caustic Bite, Circle Of Scorn, Dia, Goring Blade, Inferno, Miasma III, Shadow Fang, Stormbite',
  );
  expect(await ticking('healing')).toBe('Asylum, Everlasting Flight, Medica II, Nascent Glint, Regen, Whispering Dawn');
});

it("ranks an arena's healers with their shields, and says their teams", async () => {
  const { rows } = await (await open('wow', 'retail-arena-korean.txt')).call('combat_breakdown', { metric: 'healing' });
  expect(rows[0]).toMatchObject({
    id: 'Player-1-000000A3',
    absorbed: 12_582_429,
    combined: rows[0].total + 12_582_429,
  });
  expect(rows.map((row) => row.team)).toEqual(['ours', 'ours', 'theirs', 'theirs']);
});
