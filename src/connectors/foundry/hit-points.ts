import type { Data, EventInput } from '../../events/event.js';
import { type Creature, type Hp, hpIn } from './creatures.js';
import { numberIn, valueAt } from './values.js';

interface HpChange {
  creature: Creature;
  before: Hp | undefined;
  /** What the game system attached to an update of this creature alone. */
  operation: Data;
  /** Players see a monster's wounds, but not what it has left. */
  showsTotals: boolean;
}

/** An update names no attacker, and a damage roll in chat may never be applied, so none is guessed. */
export function eventsOfHpChange({ creature, before: cached, operation, showsTotals }: HpChange): EventInput[] {
  const { id, name, hp: after } = creature;
  // dnd5e attaches the old HP, with the maximum that only a browser can work out.
  const before = hpIn(valueAt(operation, 'dnd5e.hp')) ?? cached;
  if (!before || !after) return [];
  const maxHp = after.max ?? before.max;

  if (operation.isRest === true || operation.isAdvancement === true) {
    const data = { actorId: id, name, hp: after.value, maxHp, cause: operation.isRest ? 'rest' : 'advancement' };
    return showsTotals && after.value !== before.value ? [{ type: 'hp', subject: id, data }] : [];
  }

  const lost = before.value + before.buffer - (after.value + after.buffer);
  // pf2e attaches the amount, overkill included.
  const taken = numberIn(operation.damageTaken) || lost;
  if (taken === 0) return [];
  const excess = Math.max(0, Math.abs(taken) - Math.abs(lost)) || undefined;
  const totals = { hpBefore: before.value, hpAfter: after.value, maxHp, [taken > 0 ? 'overkill' : 'overheal']: excess };
  const data = {
    targetId: id,
    targetName: name,
    amount: Math.abs(taken),
    critical: false,
    periodic: false,
    undo: operation.damageUndo === true || undefined,
    ...(showsTotals && { ...totals, temporary: Math.abs(after.buffer - before.buffer) || undefined }),
  };
  return [{ type: taken > 0 ? 'damage' : 'heal', subject: id, data }];
}
