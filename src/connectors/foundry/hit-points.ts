import type { Data, EventInput } from '../../events/event.js';
import { type Creature, type Hp, hpIn } from './creatures.js';
import { numberIn, valueAt } from './documents.js';

interface HpChange {
  creature: Creature;
  before: Hp | undefined;
  /** The options that the game system attached to the update. Amounts are present only if it changed one creature. */
  operation: Data;
  /** Whether to record HP totals. Players see the damage that a monster takes, but not its remaining HP. */
  showsTotals: boolean;
}

/** The events have no attacker: an update names none, and a damage roll in chat may never have been applied. */
export function eventsOfHpChange({ creature, before: cached, operation, showsTotals }: HpChange): EventInput[] {
  const { id, name, hp: after } = creature;
  // dnd5e attaches the old HP, including the maximum, which is computed only in the browser.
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
