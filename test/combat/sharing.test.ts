import { describe, expect, it } from 'vitest';
import { breakdown } from '../../src/combat/analysis/breakdown/breakdown.js';
import { anonymise } from '../../src/combat/anonymise.js';
import { groupCopies } from '../../src/combat/fight-copies.js';
import { simulateRaid } from '../../src/combat/simulator/raid.js';
import { actor, at, end, fightsOf, hit, SCENE, split, start, summariesOf, T0 } from './split.js';

describe('recordings of one fight', () => {
  const pull = (seconds, player = 'Ann') => [start(seconds), hit(seconds + 1, player, 'Ogre'), end(seconds + 60)];
  const sourcesOf = (summaries) =>
    groupCopies(summaries).map(({ primary, others }) => [primary, ...others].map(({ source }) => source));

  it('are listed as one under the fullest, newest fight first', () => {
    const thin = summariesOf(pull(0.4), { source: 'thin' });
    const full = summariesOf([...SCENE, ...pull(0), ...pull(70)], { source: 'full' });
    expect(sourcesOf([...thin, ...full])).toEqual([['full'], ['full', 'thin']]);
  });

  it('include both halves from a source that cut it in two', () => {
    const halves = [start(0), hit(1, 'Ann', 'Ogre'), end(20), start(40), hit(41, 'Ann', 'Ogre'), end(60)];
    const summaries = [
      ...summariesOf([...SCENE, ...halves], { source: 'cut' }),
      ...summariesOf(pull(0), { source: 'whole' }),
    ];
    expect(sourcesOf(summaries)).toEqual([['whole', 'cut', 'cut']]);
  });

  it("are not confused with one source's fights in quick succession", () => {
    const brawl = [start(0), hit(0, 'Ann', 'Ogre'), end(0)];
    expect(sourcesOf(summariesOf([...brawl, ...brawl]))).toHaveLength(2);
  });

  it('are not confused with another group fighting at the same time', () => {
    const summaries = [
      ...summariesOf(pull(0), { source: 'us' }),
      ...summariesOf(pull(1, 'Zed').with(1, hit(2, 'Zed', 'Troll')), { source: 'them' }),
    ];
    expect(sourcesOf(summaries)).toEqual([['them'], ['us']]);
  });
});

describe('an anonymised fight', () => {
  it("holds no player's name or id, wherever it was", () => {
    const [{ events }] = split([
      ...SCENE,
      at(-9, 'party_change', { memberIds: ['Ann', 'Absent'] }),
      actor('Snuggles', 'pet', { ownerId: 'Ann', world: 'Secret' }),
      actor('copy', 'npc', { name: 'Ann' }),
      { ...hit(0, 'Ann', 'Ogre', 5, { raw: '21|Ann', targetIds: ['Ann'] }), subject: 'Ann' },
      at(1, 'absorb', { sourceId: 'Ann', targetId: 'Ann', attackerId: 'Rival', attackerName: 'Rival' }),
      at(2, 'chat', { channel: 'party', sender: 'Ann', message: 'Secret' }),
      at(3, 'battle_text', { message: 'Ann hits.' }),
    ]);
    const shared = JSON.stringify(anonymise(events));
    expect(shared).not.toMatch(/Ann|Absent|Snuggles|Secret|Rival/);
    expect(shared).toMatch(/Cave.*Ogre/);
  });

  it('gives the same figures', () => {
    const [original] = fightsOf([...simulateRaid({ startAt: T0, pulls: 1 })]);
    const [shared] = fightsOf(anonymise(original.events));
    const figures = (fight) =>
      breakdown([fight], { metric: 'damage', by: 'actor', mergePets: true }).rows.map(({ job, total }) => [job, total]);
    expect(figures(shared)).toEqual(figures(original));
    expect(figures(shared)).toHaveLength(8);
  });
});

describe('the simulator', () => {
  it('plays the same night for the same seed, and another for another', () => {
    const night = (seed) => [...simulateRaid({ seed, startAt: T0, pulls: 1 })];
    expect(night(1)).toEqual(night(1));
    expect(night(1)).not.toEqual(night(2));
  });

  it.each([1, 2, 3, 4, 5])('wins the third pull with seed %i', (seed) => {
    expect(summariesOf([...simulateRaid({ seed, startAt: T0 })]).map(({ outcome }) => outcome)).toEqual([
      'wipe',
      'wipe',
      'kill',
    ]);
  });
});
