import { expect, it } from 'vitest';
import { caseLines, importLines } from './logs.js';

async function breakdownOf(name, args = {}) {
  return (await importLines(caseLines(name))).call('combat_breakdown', args);
}

it('gives hits on oneself and on an ally beside the total', async () => {
  expect(await breakdownOf('wow-self-damage')).toMatchObject({
    total: 2500,
    friendlyFire: 1000,
    rows: [
      { name: 'Borrin-Testrealm-EU', total: 1500, percent: 60 },
      { name: 'Annika-Testrealm-EU', total: 1000, friendlyFire: 1000, hits: 1 },
    ],
  });
  expect(await breakdownOf('wow-self-damage', { metric: 'taken' })).toMatchObject({ total: 1000 });
});

it("gives damage into an enemy's shield beside the total, under the ability that dealt it", async () => {
  expect(await breakdownOf('wow-enemy-shield', { thenBy: 'ability' })).toMatchObject({
    total: 1000,
    rows: [{ total: 1000, absorbed: 4000, rows: [{ name: 'Strike', absorbed: 4000 }] }],
  });
});

it('gives a limit break its own row, and leaves the cast to the player', async () => {
  expect((await breakdownOf('act-limit-break')).rows).toMatchObject([
    { name: 'Limit Break', total: 900_000 },
    { name: 'Tobin Reed', total: 2000 },
    { name: 'Mira Vale', total: 1000 },
  ]);
  expect(await breakdownOf('act-limit-break', { actor: 'Mira Vale' })).toMatchObject({ total: 1000 });
  expect(await breakdownOf('act-limit-break', { actor: 'Limit Break' })).toMatchObject({ total: 900_000 });
  expect(await breakdownOf('act-limit-break', { actor: 'Mira Vale', metric: 'casts' })).toMatchObject({ total: 2 });
});

it('merges a pet in damage taken, and says how much of it the pet took', async () => {
  const taken = async (args) => (await breakdownOf('wow-pets-in-taken', { metric: 'taken', ...args })).rows;
  expect(await taken({})).toMatchObject([{ name: 'Annika-Testrealm-EU', total: 700, onPets: 200 }]);
  expect(await taken({ mergePets: false })).toMatchObject([{ total: 500 }, { name: 'Wolfie', total: 200 }]);
});
