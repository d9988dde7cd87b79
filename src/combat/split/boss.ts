import { z } from 'zod';
import { percent } from '../fields.js';

export const bossSchema = z.object({
  id: z.string(),
  name: z.string().optional(),
  maxHp: z.number().optional(),
  lowestHp: z.number().optional(),
  dead: z.boolean().optional(),
});

/** The enemy that a fight is about. */
export type Boss = z.infer<typeof bossSchema>;

/**
 * Whether an enemy that was just hit should replace the current boss: it has the fight's name, or more HP, or the boss
 * is dead and this one is about as large, as with twin bosses and later phases.
 */
export function outranks(enemy: Boss, boss: Boss | undefined, encounterName: string | undefined): boolean {
  if (!boss) return true;
  const isNamed = (actor: Boss) => encounterName !== undefined && actor.name === encounterName;
  if (isNamed(enemy) !== isNamed(boss)) return isNamed(enemy);
  const [enemyHp, bossHp] = [enemy.maxHp ?? 0, boss.maxHp ?? 0];
  return boss.dead ? enemyHp >= bossHp / 2 : enemyHp > bossHp;
}

export function noteHp(boss: Boss, hp: number | undefined, maxHp: number | undefined): void {
  boss.maxHp = maxHp ?? boss.maxHp;
  if (hp !== undefined) boss.lowestHp = Math.min(hp, boss.lowestHp ?? hp);
}

export function lowestHpPercent(boss: Boss | undefined): number | undefined {
  if (boss?.dead) return 0;
  return boss?.maxHp && boss.lowestHp !== undefined ? percent(boss.lowestHp, boss.maxHp) : undefined;
}
