import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { act } from '../../src/formats/act/act.js';
import { dataOf, decodeLines, decodeResuming, NOW, sumOf, tally } from '../formats/decode-lines.js';
import { corpusJson, corpusPath } from '../support/corpus.js';

describe.each([
  ['westwind-kill-2019', 30, ['kill']],
  ['ramuh-wipe-2020', 3, ['wipe']],
  ['heavyweight-korean-2026', 24, []],
])('%s', (name, chatCount, outcomes) => {
  const expected = corpusJson('act', `${name}.expected.json`);
  const lines = readFileSync(corpusPath('act', `${name}.log`), 'utf8')
    .split(/\r?\n/)
    .filter(Boolean);
  const events = decodeLines(act, lines);
  const effects = (type, periodic) => dataOf(events, type).filter((effect) => effect.periodic === periodic);

  it('recognises every line and gives each an event of a known type', () => {
    const decoder = act.createDecoder({ now: NOW });
    expect(lines.filter((line) => act.recognises(line) && decoder.decode(line, true).length > 0)).toHaveLength(
      expected.lines,
    );
    expect(events.filter((event) => event.type.startsWith('act_'))).toEqual([]);
  });

  it('gives the damage and healing of each source', () => {
    expect(sumOf(effects('damage', false))).toBe(expected.total_damage);
    expect(sumOf(effects('heal', false))).toBe(expected.total_healing);
    for (const [id, totals] of Object.entries(expected.by_source)) {
      const hits = effects('damage', false).filter((hit) => hit.sourceId === id);
      const heals = effects('heal', false).filter((heal) => heal.sourceId === id);
      expect(totals).toMatchObject({
        damage: sumOf(hits),
        hits: hits.length,
        crits: hits.filter((hit) => hit.critical).length,
        direct_hits: hits.filter((hit) => hit.directHit).length,
        healing: sumOf(heals),
        heals: heals.length,
      });
    }
  });

  it.each([
    ['dot', 'damage'],
    ['hot', 'heal'],
  ])('keeps %s ticks apart', (key, type) => {
    const ticks = effects(type, true);
    expect({
      total: sumOf(ticks),
      count: ticks.length,
      by_source: tally(
        ticks,
        (tick) => tick.sourceId ?? 'unknown',
        (tick) => tick.amount,
      ),
      by_target: tally(
        ticks,
        (tick) => tick.targetId,
        (tick) => tick.amount,
      ),
    }).toEqual(expected[key]);
  });

  it('gives the deaths and the owners of pets', () => {
    const deaths = events.filter((event) => event.type === 'death');
    expect(deaths.map(({ timestamp, subject, data }) => [timestamp, subject, data.targetName, data.sourceId])).toEqual(
      expected.deaths.map((death) => [
        death.ms,
        death.id,
        death.name,
        death.killer_id.replace('E0000000', '') || undefined,
      ]),
    );
    const pets = dataOf(events, 'actor').filter((actor) => actor.ownerId);
    expect(Object.fromEntries(pets.map((pet) => [pet.actorId, pet.ownerId]))).toEqual(expected.pet_owners);
  });

  it('gives one cast for each sequence', () => {
    const sequences = dataOf(events, 'cast').flatMap((cast) => cast.sequence ?? []);
    const written = lines.filter((line) => /^2[12]\|/.test(line)).flatMap((line) => line.split('|')[44] ?? []);
    expect(sequences).toHaveLength(new Set(written).size);
  });

  it('gives chat and battle text, cleaned', () => {
    const texts = [...dataOf(events, 'chat'), ...dataOf(events, 'battle_text')];
    expect(dataOf(events, 'chat')).toHaveLength(chatCount);
    expect(tally(texts, (text) => text.code)).toEqual(expected.chat_lines_per_code);
    expect(texts.filter((text) => /[\p{Cc}\p{Co}\ufffd]/u.test(text.message + text.sender))).toEqual([]);
    const names = dataOf(events, 'actor').map((actor) => actor.name);
    expect(texts.filter((text) => text.channel === 'party' && !names.includes(text.sender))).toEqual([]);
  });

  it("gives the game's marks", () => {
    expect(dataOf(events, 'combat_end').map((end) => end.outcome)).toEqual(outcomes);
    const starts = events.filter((event) => event.type === 'combat_start');
    expect(starts.map((start) => start.timestamp)).toEqual(expected.combat_260.map((combat) => combat.start.ms));
  });

  it('gives the same events when resumed at every line', () => {
    expect(decodeResuming(act, lines)).toEqual(events);
  });
});
