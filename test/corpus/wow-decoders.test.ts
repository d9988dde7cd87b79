import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { wow } from '../../src/formats/wow/wow.js';
import { dataOf, decodeLines, decodeResuming, NOW, sumOf, tally } from '../formats/decode-lines.js';
import { corpusJson, corpusPath } from '../support/corpus.js';

const linesOf = (name) =>
  readFileSync(corpusPath('wow', `${name}.txt`), 'utf8')
    .split(/\r?\n/)
    .filter(Boolean);
const isPlayer = (id) => id?.startsWith('Player-');
const byPlayer = (effects) =>
  tally(
    effects.filter((effect) => isPlayer(effect.sourceId)),
    (effect) => effect.sourceId,
    (effect) => effect.amount,
  );

describe.each([
  ['classic-raid-kill', ['kill']],
  ['retail-raid-reset', ['wipe']],
  ['wrath-arena-feign-death', []],
  ['retail-arena-korean', ['kill']],
  ['retail-arena-no-advanced', ['wipe']],
])('%s', (name, outcomes) => {
  const expected = corpusJson('wow', `${name}.expected.json`);
  const lines = linesOf(name);
  const events = decodeLines(wow, lines);

  it('recognises every line and gives each an event', () => {
    const decoder = wow.createDecoder({ now: NOW });
    expect(lines.filter((line) => wow.recognises(line) && decoder.decode(line, true).length > 0)).toHaveLength(
      expected.lines,
    );
  });

  it('gives the damage and healing of each player and of all', () => {
    const hits = dataOf(events, 'damage');
    const heals = dataOf(events, 'heal');
    expect(byPlayer(hits)).toEqual(expected.damage_by_player);
    expect(byPlayer(heals)).toEqual(expected.healing_by_player);
    expect(expected).toMatchObject({
      total_damage: sumOf(hits),
      total_healing: sumOf(heals),
      total_overheal: heals.reduce((sum, heal) => sum + heal.overheal, 0),
    });
  });

  it('tells deaths from feigned ones', () => {
    expect(dataOf(events, 'death').filter((death) => isPlayer(death.targetId))).toHaveLength(expected.player_deaths);
    expect(dataOf(events, 'feigned_death')).toHaveLength(expected.feigned_deaths);
  });

  it("gives the game's marks", () => {
    const starts = expected.marks.filter((mark) => mark[1].endsWith('_START'));
    expect(dataOf(events, 'combat_start').map((start) => start.name)).toEqual(
      starts.map((mark) => mark[mark[1] === 'ENCOUNTER_START' ? 3 : 4]),
    );
    expect(dataOf(events, 'combat_end').map((end) => end.outcome)).toEqual(outcomes);
  });

  it('gives the same events when resumed at every line', () => {
    expect(decodeResuming(wow, lines)).toEqual(events);
  });

  it('never reads a wrong amount from a line that was cut short', () => {
    const amountsOf = (line) => decodeLines(wow, [line]).flatMap((event) => event.data.amount ?? []);
    const oneOfEachShape = new Map(lines.map((line) => [`${line.split(/ {2}|,/)[1]} ${line.split(',').length}`, line]));
    for (const line of oneOfEachShape.values()) {
      const whole = amountsOf(line);
      for (let length = 1; whole.length > 0 && length < line.length; length++) {
        let cut = [];
        try {
          cut = amountsOf(line.slice(0, length));
        } catch (error) {
          expect(error.code).toBe('malformed_input');
        }
        expect([[], whole], line.slice(0, length)).toContainEqual(cut);
      }
    }
  });
});

it('counts what shields absorbed as the upstream tests do, at UTC+9', () => {
  const events = decodeLines(wow, linesOf('retail-arena-korean'));
  const absorbs = dataOf(events, 'absorb');
  expect(absorbs).toHaveLength(78);
  expect(Object.values(byPlayer(absorbs))).toContain(12_582_429);
  expect(new Date(events[0].timestamp).toISOString()).toBe('2025-08-30T16:31:12.865Z');
});
