import * as act from '../support/act-lines.js';

const { BOSS, HEALER, TANK } = act;
const PULL = 3_000_000;
const RETRY = PULL + 133_000;

const exchange = (from, seconds) =>
  Array.from({ length: seconds }, (_, second) => [
    act.damageLine(from + second * 1000, TANK, BOSS, 1000),
    act.tickLine(from + second * 1000 + 200, HEALER, BOSS, 70),
    act.healLine(from + second * 1000 + 400, HEALER, TANK, 500),
  ]).flat();

export const SETTING = [act.zoneLine(0), ...[TANK, HEALER, BOSS].map((actor) => act.actorLine(1, actor))];

/** Fifty idle minutes, a wipe with a 90 s transition in which the combat flag drops, and a kill 8 s later. */
export const NIGHT = [
  ...SETTING,
  act.chatLine(60_000, HEALER.name, 'prêt? 準備'),
  ...exchange(PULL, 1),
  act.combatFlagLine(PULL + 500, true),
  ...exchange(PULL + 1000, 19),
  act.combatFlagLine(PULL + 20_000, false),
  act.combatFlagLine(PULL + 110_000, true),
  ...exchange(PULL + 110_000, 10),
  act.damageLine(PULL + 121_000, BOSS, HEALER, 250_000),
  act.deathLine(PULL + 123_000, HEALER, BOSS),
  act.damageLine(PULL + 124_000, BOSS, TANK, 250_000),
  act.combatFlagLine(PULL + 124_900, false),
  act.wipeLine(PULL + 125_000),
  act.deathLine(PULL + 127_000, TANK, BOSS),
  ...exchange(RETRY, 30),
  act.victoryLine(RETRY + 30_000),
  act.deathLine(RETRY + 32_000, BOSS, TANK),
  ...[33, 40, 60].map((second) => act.healLine(RETRY + second * 1000, HEALER, TANK, 500)),
];

export const logOf = (lines) => `${lines.join('\r\n')}\r\n`;

/** All that must not depend on how a log was read. */
export async function fightsAndTotals(call) {
  const fights = [];
  for (const { id, source, imported, payloadBytes, ...summary } of (await call('combat_recording_list')).encounters) {
    const rowsOf = async (metric) => (await call('combat_breakdown', { encounterIds: [id], metric })).rows;
    const { deaths } = await call('combat_deaths', { encounterId: id });
    fights.push({ summary, damage: await rowsOf('damage'), healing: await rowsOf('healing'), deaths });
  }
  return fights;
}
