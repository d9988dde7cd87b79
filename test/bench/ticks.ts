// Measures how far `estimatedTicks` is from the truth on simulated pulls. TICK_PULLS sets how many of each kind.
import { expect, it } from 'vitest';
import { errorsOf, tickingRaid } from '../combat/ticking-raid.js';
import { openRecorder } from '../support/harness.js';

const PULLS = Number(process.env.TICK_PULLS ?? 40);
const RAIDS = {
  'potencies as listed': {},
  'a pull of 2 minutes': { minutes: 2 },
  'potencies off by up to 15%': { potencyError: 0.15 },
  'no known status or action': { unknownIds: true },
};

it('estimates ticks', async () => {
  const table = [];
  for (const [raid, options] of Object.entries(RAIDS)) {
    const errors = { damage: [], healing: [] };
    for (let seed = 101; seed <= 100 + PULLS; seed++) {
      const { log, truth } = tickingRaid({ seed, ...options });
      const { call, importBytes, recorder } = await openRecorder();
      await importBytes(log);
      for (const [metric, all] of Object.entries(errors))
        all.push(...errorsOf((await call('combat_breakdown', { metric })).rows, truth, metric));
      await recorder.close();
    }
    for (const [metric, all] of Object.entries(errors)) {
      const at = (share) => `${(100 * all.sort((a, b) => a - b)[Math.ceil(share * all.length) - 1]).toFixed(1)}%`;
      const within = `${all.filter((error) => error <= 0.1).length} of ${all.length}`;
      table.push({ raid, metric, median: at(0.5), p95: at(0.95), worst: at(1), 'within 10%': within });
      expect(all.length).toBeGreaterThan(PULLS);
    }
  }
  console.table(table);
});
