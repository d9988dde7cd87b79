import type { EventInput } from '../../events/event.js';
import { FFXIV_AUTO_ATTACKS, FFXIV_LIMIT_BREAKS } from '../../events/games/special-actions.js';
import { type Action, partiesOf } from '../../events/payloads.js';
import { logEvent, neutralEvent } from '../neutral-event.js';
import type { ActLine } from './act-line.js';
import { type ActState, resolveName } from './act-state.js';
import {
  type ActionUse,
  type Combatant,
  CURRENT_RULES,
  type EffectRules,
  effectEvents,
  partiesOfUse,
  type RawEffect,
} from './action-effects.js';
import { hexId, isPlayer } from './ffxiv.js';
import { interruptByAction, interruptOfCast } from './interrupts.js';

/** Field counts of a type 21 line: the maximum for each old layout, and the minimum for the current one. */
const LENGTH = { of2019: 44, of2020: 46, current: 54 };

/** Each enemy's auto-attack has an id of its own, but most have this name, in one of the clients' languages. */
const ENEMY_AUTO_ATTACK = /^(attack|attacke|attaque|攻撃|攻击|攻擊|공격)$/i;

const RULES_2020: EffectRules = {
  criticalBits: 0x100,
  directHitBits: 0x200,
  criticalHealBits: 0x10000,
  repeatsHighByte: true,
  hasLaterEffects: true,
};
const RULES_2019: EffectRules = { ...RULES_2020, hasLaterEffects: false };
const TRANSITIONAL_RULES: EffectRules = {
  ...CURRENT_RULES,
  criticalBits: RULES_2020.criticalBits | CURRENT_RULES.criticalBits,
  directHitBits: RULES_2020.directHitBits | CURRENT_RULES.directHitBits,
  criticalHealBits: RULES_2020.criticalHealBits | CURRENT_RULES.criticalHealBits,
};

function rulesOf(line: ActLine, source: Combatant): EffectRules {
  if (line.length <= LENGTH.of2019) return RULES_2019;
  if (line.length <= LENGTH.of2020) return RULES_2020;
  if (line.length >= LENGTH.current) return CURRENT_RULES;
  // The flag bits moved at an unknown date, so accept both. Only enemies' hits are known to reuse the old bits.
  return isPlayer(source.id) || isPlayer(source.ownerId) ? TRANSITIONAL_RULES : CURRENT_RULES;
}

/** Reads the id and name that start at `index`, and the HP, maximum HP and position that start at `hpIndex`. */
export function combatantAt(line: ActLine, state: ActState, index: number, hpIndex?: number): Combatant {
  const id = line.actorId(index);
  if (id === undefined) return {};
  return {
    id,
    name: resolveName(line.text(index + 1), state),
    ownerId: state.owners.get(id) || undefined,
    hp: hpIndex && line.decimal(hpIndex),
    maxHp: hpIndex && line.decimal(hpIndex + 1),
    x: hpIndex && line.coordinate(hpIndex + 6),
    y: hpIndex && line.coordinate(hpIndex + 7),
  };
}

function actionOf(line: ActLine, state: ActState): Action {
  return { actionId: hexId(line.requiredHex(4)), actionName: resolveName(line.text(5), state) };
}

function effectsOf(line: ActLine): RawEffect[] {
  const effects: RawEffect[] = [];
  for (let index = 8; index < 24; index += 2) {
    if ((line.text(index) ?? '0') === '0') continue;
    effects.push({ flags: line.requiredHex(index), value: line.requiredHex(index + 1) });
  }
  return effects;
}

function useOf(line: ActLine, state: ActState): ActionUse {
  const source = combatantAt(line, state, 2, line.length <= LENGTH.of2019 ? 33 : 34);
  if (source.id && line.hex(47) && !state.owners.has(source.id)) source.ownerId = line.actorId(47);
  return {
    timestamp: line.timestamp,
    source,
    target: combatantAt(line, state, 6, 24),
    action: actionOf(line, state),
    sequence: line.id(44),
  };
}

/** Whether this is the first line of an action use. Each target gets a line, and only newer logs number them. */
function beginsUse(line: ActLine, use: ActionUse, state: ActState): boolean {
  if (line.type === 21) return true;
  const previous = state.lastUse;
  state.lastUse = `${use.source.id} ${use.action.actionId} ${use.sequence ?? use.timestamp}`;
  return state.lastUse !== previous || (line.length > LENGTH.of2020 && line.hex(45) === 0);
}

function castEvent(line: ActLine, use: ActionUse): EventInput {
  const { source, sequence } = use;
  const { actionId = '', actionName = '' } = use.action;
  const isOfPlayer = isPlayer(source.id);
  const cast = Object.assign(partiesOfUse(use), {
    sequence,
    targetCount: line.decimal(46),
    x: source.x,
    y: source.y,
    autoAttack: FFXIV_AUTO_ATTACKS.has(actionId) || (!isOfPlayer && ENEMY_AUTO_ATTACK.test(actionName)) || undefined,
    limitBreak: (isOfPlayer && FFXIV_LIMIT_BREAKS.has(actionId)) || undefined,
  });
  return neutralEvent('cast', use.timestamp, source.id, cast);
}

export function decodeAction(line: ActLine, state: ActState): EventInput[] {
  line.require(41);
  const use = useOf(line, state);
  const { timestamp, source, target, sequence } = use;
  const effects = effectsOf(line);
  const events = effectEvents(use, effects, rulesOf(line, source), state.debuffNames);
  if (beginsUse(line, use, state)) events.unshift(castEvent(line, use));
  const interrupt = interruptByAction(use, effects, state);
  if (interrupt) events.push(interrupt);
  return events.length > 0
    ? events
    : [logEvent('action_target', timestamp, target.id, { ...partiesOfUse(use), sequence })];
}

export function decodeCastStart(line: ActLine, state: ActState): EventInput[] {
  line.require(7);
  const source = combatantAt(line, state, 2);
  const parties = partiesOf(source, combatantAt(line, state, 6), actionOf(line, state));
  const seconds = line.decimal(8);
  const durationMs = seconds && Math.round(seconds * 1000);
  const data = { ...parties, durationMs, x: line.coordinate(9), y: line.coordinate(10) };
  return [neutralEvent('cast_start', line.timestamp, source.id, data)];
}

export function decodeCastStop(line: ActLine, state: ActState): EventInput[] {
  line.require(6);
  const source = combatantAt(line, state, 2);
  const parties = partiesOf(source, {}, actionOf(line, state));
  const reason = line.text(6)?.toLowerCase();
  const stop = neutralEvent('cast_stop', line.timestamp, source.id, { ...parties, reason });
  const interrupt = reason === 'interrupted' && interruptOfCast(line.timestamp, parties, state);
  return interrupt ? [interrupt, stop] : [stop];
}

export function decodeTick(line: ActLine, state: ActState): EventInput[] {
  const actionName = line.text(4);
  if (actionName !== 'DoT' && actionName !== 'HoT') line.fail(4, 'should be DoT or HoT');
  const statusId = line.requiredHex(5);
  const target = combatantAt(line, state, 2, 7);
  const source = line.length > 19 ? combatantAt(line, state, 17) : {};
  return [
    neutralEvent(actionName === 'DoT' ? 'damage' : 'heal', line.timestamp, target.id, {
      ...partiesOf(source, target, { actionName }),
      statusId: statusId === 0 ? undefined : hexId(statusId),
      amount: line.requiredHex(6),
      critical: false,
      periodic: true,
      // Without a status id, the amount is the sum of all ticks on the target, whichever source the line names.
      unattributed: statusId === 0 || undefined,
      hpBefore: target.hp,
      maxHp: target.maxHp,
      x: target.x,
      y: target.y,
    }),
  ];
}

export function decodeDeath(line: ActLine, state: ActState): EventInput[] {
  line.require(5);
  const target = combatantAt(line, state, 2);
  const parties = partiesOf(combatantAt(line, state, 4), target);
  return [neutralEvent('death', line.timestamp, target.id, parties)];
}
