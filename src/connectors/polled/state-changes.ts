// Compares consecutive polls of the game. The events match DalamudMCP's, so that one query works for every source.
import { isDeepStrictEqual } from 'node:util';
import type { Data, EventInput } from '../../events/event.js';
import { GAME, paddedId } from '../../formats/act/ffxiv.js';
import { ENEMY_RANGE, type GameState, type Unit } from './game-state.js';

const MIN_MOVE_YALMS = 0.5;

type Rule = (before: GameState, after: GameState) => EventInput[];

const change = (type: string, data: Data): EventInput[] => [{ type, kind: 'state', data }];
const oneDecimal = (value: number) => Math.round(value * 10) / 10;
const idsOf = (list: { id: number }[] = []) => list.map(({ id }) => id);
const isSameUnit = (a: Unit | null, b: Unit | null) => a?.id === b?.id && a?.name === b?.name;
const switchOf = (from: Unit | null, to: Unit | null) => ({ from: from?.id ?? null, to: to?.id ?? null });

function difference<Item>(before: Item[], after: Item[]): { added: Item[]; removed: Item[] } | undefined {
  const added = after.filter((item) => !before.includes(item));
  const removed = before.filter((item) => !after.includes(item));
  return added.length + removed.length > 0 ? { added, removed } : undefined;
}

/** A rule that runs when one field changes. The field's first value is only a baseline, and gives no event. */
function onChange<Field extends keyof GameState>(
  field: Field,
  rule: (from: Exclude<GameState[Field], undefined>, to: Exclude<GameState[Field], undefined>) => EventInput[],
): Rule {
  const isKnown = (value: GameState[Field]): value is Exclude<GameState[Field], undefined> => value !== undefined;
  return ({ [field]: from }, { [field]: to }) =>
    isKnown(from) && isKnown(to) && !isDeepStrictEqual(from, to) ? rule(from, to) : [];
}

const login: Rule = (before, { loggedIn, character, job, level, hp }) =>
  loggedIn === undefined || (loggedIn === before.loggedIn && character === before.character)
    ? []
    : change('login_change', { loggedIn, name: character, jobId: job?.id, level, hp: hp?.current, maxHp: hp?.max });

const zone: Rule = ({ territory: from }, { territory: to }) =>
  to && to.id !== from?.id ? change('map_change', { from: from?.id, to: to.id, name: to.name, game: GAME }) : [];

const party: Rule = (before, { party: members }) => {
  if (!members || !difference(idsOf(before.party), idsOf(members))) return [];
  const memberIds = members.map(({ id }) => paddedId(id));
  return change('party_change', { memberIds, names: members.map(({ name }) => name ?? null) });
};

const combat: Rule = (before, after) => {
  const [was, inCombat] = [before, after].map(({ conditions = [] }) => conditions.includes('InCombat'));
  if (was === inCombat) return [];
  return [{ type: inCombat ? 'combat_start' : 'combat_end', data: { inCombat, mark: 'flag', game: GAME } }];
};

const poolRule = (field: 'hp' | 'mp' | 'gp') =>
  onChange(field, (from, to) => change(`${field}_change`, { from: from.current, to: to.current, max: to.max }));

const RULES: Rule[] = [
  login,
  zone,
  party,
  onChange('dutyStarted', (_, isDutyStarted) => change('duty_update', { isDutyStarted })),
  combat,
  onChange('conditions', (from, to) => {
    const mounted = to.includes('Mounted');
    const flags = difference(from, to);
    return [
      ...(flags ? change('condition_change', { ...flags, conditions: to }) : []),
      ...(mounted === from.includes('Mounted') ? [] : change('mount_change', { mounted })),
    ];
  }),
  onChange('job', (from, to) =>
    from.id === to.id ? [] : change('job_change', { from: from.id, to: to.id, name: to.name ?? null }),
  ),
  onChange('level', (from, to) => change('level_change', { from, to })),
  poolRule('hp'),
  // HP lost to a lower maximum, as after level sync or a job change, is not damage.
  onChange('hp', (from, { current, max }) => {
    const amount = Math.min(from.current, max) - current;
    return amount > 0 ? change('combat_damage', { source: 'player', amount, currentHp: current, maxHp: max }) : [];
  }),
  poolRule('mp'),
  poolRule('gp'),
  onChange('position', (from, to) => change('player_move', { ...to, distance: oneDecimal(yalmsBetween(from, to)) })),
  onChange('statuses', (from, to) => {
    const ids = difference(idsOf(from), idsOf(to));
    return ids ? change('status_change', { ...ids, statuses: to }) : [];
  }),
  onChange('target', (from, to) => {
    const identity = { name: to?.name ?? null, kind: to?.kind ?? null };
    if (!isSameUnit(from, to)) return change('target_change', { ...switchOf(from, to), ...identity });
    if (!from?.hp || !to?.hp || from.hp.current === to.hp.current) return [];
    return change('target_hp_change', { targetId: to.id, from: from.hp.current, to: to.hp.current, max: to.hp.max });
  }),
  onChange('focusTarget', (from, to) =>
    isSameUnit(from, to) ? [] : change('focus_target_change', switchOf(from, to)),
  ),
  onChange('enemies', (from, to) => {
    const ids = difference(idsOf(from), idsOf(to));
    const enemies = to.map(({ id, name, hp, distance }) => ({
      id,
      name,
      currentHp: hp?.current,
      maxHp: hp?.max,
      distance: distance && oneDecimal(distance),
    }));
    return ids ? change('nearby_enemy', { range: ENEMY_RANGE, count: to.length, ...ids, enemies }) : [];
  }),
  onChange('fates', (from, to) => {
    const fates = to.map(({ id, name, progress }) => ({ fateId: id, name, progress }));
    return change('fate_update', { added: [], removed: [], ...difference(idsOf(from), idsOf(to)), fates });
  }),
];

type Position = NonNullable<GameState['position']>;

function yalmsBetween(a: Position, b: Position): number {
  return Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z);
}

/** Returns the change events, and the `state` to pass as `before` next time. */
export function compareStates(before: GameState, seen: GameState): { state: GameState; events: EventInput[] } {
  // After a switch of character, the previous character's HP and job are not a baseline.
  const isOtherCharacter = (seen.character ?? before.character) !== (before.character ?? seen.character);
  const baseline = isOtherCharacter ? { conditions: before.conditions } : before;
  // The JSON round trip drops undefined values, so they neither overwrite the baseline nor differ from a saved state.
  const state: GameState =
    seen.loggedIn === false ? { loggedIn: false } : { ...baseline, ...JSON.parse(JSON.stringify(seen)) };
  // Keep the last recorded position, so that small steps eventually add up to a move.
  if (baseline.position && state.position && yalmsBetween(baseline.position, state.position) <= MIN_MOVE_YALMS) {
    state.position = baseline.position;
  }
  return { state, events: RULES.flatMap((rule) => rule(baseline, state)) };
}
