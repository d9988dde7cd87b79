// Builds made-up ACT lines in the current layout. Times are milliseconds after START.

export const START = Date.UTC(2026, 0, 10, 20);

export const TANK = { id: '10000A01', name: 'Tarn Oakheart', job: 19, hp: 200_000, world: 'Lich' };
export const HEALER = { id: '10000A02', name: 'Mira Dawnsong', job: 24, hp: 120_000, world: 'Odin' };
export const BOSS = { id: '40000B01', name: 'Clockwork Regent', hp: 5_000_000 };
export const PET = { id: '40000C01', name: 'Lantern Sprite', hp: 100_000, ownerId: HEALER.id };
export const NOBODY = { id: 'E0000000', name: '', hp: '' };

const POSITION = ['100.00', '100.00', '0.00', '0.00'];
const hex = (value) => value.toString(16).toUpperCase();
const who = (actor) => [actor.id, actor.name];
const pools = (actor) => [actor.hp, actor.maxHp ?? actor.hp, 10000, 10000, '', '', ...POSITION];
const packAmount = (amount) => hex((amount % 0x10000) * 0x10000 + (amount > 0xffff ? 0x4000 + (amount >>> 16) : 0));

export function actLine(type, ms, ...fields) {
  const time = new Date(START + ms).toISOString().replace('Z', '0000+00:00');
  return [String(type).padStart(2, '0'), time, ...fields, '0123456789abcdef'].join('|');
}

/** `effects` holds the flags and value of each effect, in hexadecimal. With `targetCount` above 1 it is a type 22 line. */
export function actionLine(ms, source, target, effects, options = {}) {
  const { actionId = '1F', actionName = 'Strike', sequence = ms + 1, targetIndex = 0, targetCount = 1 } = options;
  const pairs = Array.from({ length: 16 }, (_, index) => effects[index] ?? '0');
  const head = [...who(source), actionId, actionName, ...who(target)];
  const use = [hex(sequence).padStart(8, '0'), targetIndex, targetCount, source.ownerId ?? '00', ''];
  const tail = [...pools(target), ...pools(source), ...use, '01', actionId, actionId, '0.600', '0000'];
  return actLine(targetCount > 1 ? 22 : 21, ms, ...head, ...pairs, ...tail);
}

export const damageLine = (ms, source, target, amount, options = {}) =>
  actionLine(
    ms,
    source,
    target,
    [hex(0x710003 + (options.critical ? 0x2000 : 0) + (options.directHit ? 0x4000 : 0)), packAmount(amount)],
    options,
  );

export const healLine = (ms, source, target, amount, options = {}) =>
  actionLine(ms, source, target, [options.critical ? '200004' : '4', packAmount(amount)], options);

export function actorLine(ms, actor) {
  const identity = [hex(actor.job ?? 0), '64', actor.ownerId ?? '0000', '00', actor.world ?? '', 0, 0];
  return actLine(3, ms, ...who(actor), ...identity, ...pools(actor));
}

export const tickLine = (ms, source, target, amount, { kind = 'DoT', statusId = '0' } = {}) =>
  actLine(24, ms, ...who(target), kind, statusId, hex(amount), ...pools(target), ...who(source), 0, ...pools(source));

export const statusLine = (
  ms,
  source,
  target,
  { statusId = '4A', name = 'Ward', seconds = '20.00', lost = false } = {},
) => actLine(lost ? 30 : 26, ms, statusId, name, seconds, ...who(source), ...who(target), '00', target.hp, source.hp);

export const chatLine = (ms, sender, text, code = '000E') => actLine(0, ms, code, sender, text);
export const zoneLine = (ms, zoneId = 0x400, name = 'The Brass Court') => actLine(1, ms, hex(zoneId), name);
export const deathLine = (ms, victim, killer) => actLine(25, ms, ...who(victim), ...who(killer));
export const hpLine = (ms, actor, hp) => actLine(39, ms, ...who(actor), ...pools({ hp, maxHp: actor.hp }));
export const combatFlagLine = (ms, inCombat) => actLine(260, ms, Number(inCombat), Number(inCombat), 1, 1);
export const directorLine = (ms, command) => actLine(33, ms, '80030001', command, '00', '00', '00', '00');
export const victoryLine = (ms) => directorLine(ms, '40000003');
export const wipeLine = (ms) => directorLine(ms, '40000005');
