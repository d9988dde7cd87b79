// Plays a pull the way FFXIV does, and writes it as an ACT log whose ticks are sums. It keeps what each player's DoTs
// and HoTs really did. The log has no more to go by than a real one: a tick names one of its casters, at random.
import { Random } from '../../src/combat/simulator/random.js';
import * as act from '../support/act-lines.js';
import { logOf } from './act-night.js';

const STEP_MS = 100;
const TICK_MS = 3000;
const GCD_MS = 2500;

/** A status that a player keeps up, or uses on cooldown if `every` exceeds `seconds`. A potency of 0 does not tick. */
const onBoss = (id, potency, seconds, every = seconds) => ({ id, potency, seconds, every, on: 'boss' });
const onParty = (id, potency, seconds, every) => ({ id, potency, seconds, every, on: 'party' });
const onTank = (id, potency, seconds, every) => ({ id, potency, seconds, every, on: 'tank' });

/** Job, damage for each point of potency, a frequent action as [id, potency, share of casts], and statuses. */
const JOBS = [
  [19, 32, [9, 220, 0.12], [onBoss(248, 30, 15, 30), onBoss(1193, 0, 15, 60), onTank(2676, 250, 12, 25)]],
  [37, 33, [16137, 300, 0.15], [onBoss(1837, 60, 30, 60), onBoss(1838, 60, 15, 60), onTank(1835, 300, 18, 60)]],
  [24, 52, [25859, 340, 0.7], [onBoss(1871, 80, 30), onTank(158, 250, 18, 35), onParty(3880, 175, 15, 45)]],
  [
    28,
    50,
    [25865, 310, 0.8],
    [
      onBoss(1895, 80, 30),
      onBoss(3883, 140, 15, 120),
      onBoss(1221, 0, 20, 120),
      onParty(315, 80, 21, 60),
      onParty(317, 0, 20, 120),
    ],
  ],
  [23, 50, [16495, 220, 0.55], [onBoss(1200, 20, 45), onBoss(1201, 25, 45), onParty(2216, 0, 45, 45)]],
  [34, 48, [36963, 240, 0.25], [onBoss(1228, 50, 60), onBoss(1195, 0, 15, 90)]],
  [22, 46, [16479, 320, 0.2], [onBoss(2719, 45, 24), onParty(786, 0, 20, 120)]],
  [25, 60, [16507, 890, 0.1], [onBoss(3871, 60, 30), onBoss(1203, 0, 15, 90)]],
];

const OTHER_ACTIONS = [200, 280, 340, 400, 460, 600].map((potency, index) => [`FFF${index}`, potency]);

const hex = (id) => id.toString(16).toUpperCase();

/**
 * `potencyError` moves each potency by up to that share, as a patch would. With `unknownIds` no status or action is one
 * that Afterlog knows.
 */
export function tickingRaid({ seed, minutes = 8, potencyError = 0, unknownIds = false }) {
  const random = new Random(seed * 7919);
  const between = (low, high) => low + (high - low) * random.next();
  const patched = (potency) => potency * between(1 - potencyError, 1 + potencyError);
  const idOf = (id) => hex(unknownIds ? id + 50_000 : id);
  const boss = { ...act.BOSS, tickAtMs: 1000, statuses: new Map() };
  const players = JOBS.map(([job, power, [actionId, potency, share], statuses], slot) => ({
    id: `1000000${slot + 1}`,
    name: `Raider ${slot + 1}`,
    job,
    hp: 150_000,
    power: power * between(0.8, 1.2),
    critRate: between(0.18, 0.3),
    directHitRate: between(0.05, 0.4),
    // Some players are up to ten seconds late with a status, and others hardly ever.
    lateMs: between(500, 10_000),
    action: { actionId: idOf(actionId), potency: patched(potency), share },
    uses: statuses.map((status) => ({ ...status, potency: patched(status.potency), dueMs: between(1000, 12_000) })),
    tickAtMs: STEP_MS * Math.floor(between(0, 30)),
    statuses: new Map(),
    deadUntilMs: 0,
    truth: { damage: 0, healing: 0 },
  }));
  function roll(player, base, canDirectHit) {
    const [critical, directHit] = [random.chance(player.critRate), canDirectHit && random.chance(player.directHitRate)];
    const amount = Math.round(base * between(0.95, 1.05) * (critical ? 1.6 : 1) * (directHit ? 1.25 : 1));
    return { amount, critical, directHit };
  }
  const lines = [act.zoneLine(0), ...[...players, boss].map((actor) => act.actorLine(0, actor))];
  const endMs = minutes * 60_000;
  const unlucky = random.pick(players.slice(2));
  const deathMs = STEP_MS * Math.floor(between(0.2, 0.8) * (endMs / STEP_MS));

  /** Raid buffs come every two minutes, and the risen are weak for a while. */
  const powerAt = (player, ms) =>
    player.power *
    (ms % 120_000 < 20_000 ? 1.2 : 1) *
    (player.deadUntilMs && ms < player.deadUntilMs + 100_000 ? 0.75 : 1);

  function takeTurn(player, ms) {
    const { actionId, potency, share } = player.action;
    const [id, dealt] = random.chance(share) ? [actionId, potency] : random.pick(OTHER_ACTIONS);
    const { amount, ...luck } = roll(player, dealt * powerAt(player, ms), true);
    lines.push(act.damageLine(ms, player, boss, amount, { actionId: id, ...luck }));
    const use = player.uses.find(({ dueMs }) => dueMs <= ms);
    if (!use) return;
    use.dueMs = ms + use.every * 1000 + between(-GCD_MS, player.lateMs);
    const bearers = { boss: [boss], tank: [random.pick(players.slice(0, 2))], party: players }[use.on];
    for (const bearer of bearers.filter(() => use.on !== 'party' || random.chance(0.9))) {
      // A status keeps the power that its caster had when it was applied.
      const base = use.potency * (use.on === 'boss' ? powerAt(player, ms) : player.power * 0.6);
      bearer.statuses.set(use, { player, base, untilMs: ms + use.seconds * 1000 });
      lines.push(
        act.statusLine(ms, player, bearer, { statusId: idOf(use.id), name: `Status ${use.id}`, seconds: use.seconds }),
      );
    }
  }

  function tick(bearer, ms) {
    const ticking = [...bearer.statuses.values()].filter(({ base, untilMs }) => base > 0 && ms <= untilMs);
    let sum = 0;
    for (const { player, base } of ticking) {
      const { amount } = roll(player, base, bearer === boss);
      player.truth[bearer === boss ? 'damage' : 'healing'] += amount;
      sum += amount;
    }
    if (sum > 0)
      lines.push(act.tickLine(ms, random.pick(ticking).player, bearer, sum, { kind: bearer === boss ? 'DoT' : 'HoT' }));
  }

  for (let ms = 0; ms < endMs; ms += STEP_MS) {
    for (const bearer of [boss, ...players]) if (ms % TICK_MS === bearer.tickAtMs) tick(bearer, ms);
    if (ms === deathMs) {
      unlucky.deadUntilMs = ms + 20_000;
      lines.push(act.deathLine(ms, unlucky, boss));
    }
    for (const [slot, player] of players.entries())
      if (ms % GCD_MS === slot * 300 && ms >= player.deadUntilMs) takeTurn(player, ms);
  }
  lines.push(act.victoryLine(endMs));
  return { log: logOf(lines), truth: new Map(players.map(({ id, truth }) => [id, truth])) };
}

/** For each player whose statuses ticked, how far `estimatedTicks` is from the truth, as a share of the truth. */
export function errorsOf(rows, truth, metric) {
  const estimates = new Map(rows.map((row) => [row.id, row.estimatedTicks ?? 0]));
  return [...truth]
    .filter(([, real]) => real[metric] > 0)
    .map(([id, real]) => Math.abs((estimates.get(id) ?? 0) / real[metric] - 1));
}
