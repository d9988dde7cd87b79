import { z } from 'zod';
import { sumOf } from '../../common/collections.js';
import type { Data } from '../../events/event.js';
import { amountOf, numeric, percent } from '../fields.js';
import type { FightSummary } from '../summary.js';

const MAX_ENEMIES = 16;

export const bossSchema = z.object({
  id: z.string(),
  name: z.string().optional(),
  maxHp: z.number().optional(),
  lowestHp: z.number().optional(),
  dead: z.boolean().optional(),
});

export const enemySchema = bossSchema.extend({
  damageTaken: z.number(),
  /** When it first and last acted or was hit. */
  firstAt: z.number().optional(),
  lastAt: z.number().optional(),
  /** It has attacked or cast. */
  acted: z.boolean().optional(),
  /** It broke as easily as a pot. */
  frail: z.boolean().optional(),
});

/** The enemy that a fight is about. */
export type Boss = z.infer<typeof bossSchema>;
/** What a fight has shown of an enemy that might be its boss. */
export type Enemy = z.infer<typeof enemySchema>;

/** Finds or adds an enemy. To make room it forgets the one that took least damage, but never the boss. */
export function meetEnemy(enemies: Enemy[], id: string, bossId: string | undefined): Enemy {
  const known = enemies.find((enemy) => enemy.id === id);
  if (known) return known;
  if (enemies.length >= MAX_ENEMIES) {
    const others = enemies.filter((enemy) => enemy.id !== bossId);
    const least = others.reduce((a, b) => (b.damageTaken < a.damageTaken ? b : a));
    enemies.splice(enemies.indexOf(least), 1);
  }
  const enemy = { id, damageTaken: 0 };
  enemies.push(enemy);
  return enemy;
}

export function noteActive(enemy: Enemy, at: number): Enemy {
  enemy.firstAt ??= at;
  enemy.lastAt = at;
  return enemy;
}

export function noteHit(enemy: Enemy, hit: Data, maxHp: number | undefined): void {
  const amount = amountOf(hit);
  if (enemy.damageTaken === 0 && amount > 0) {
    const hp = hit.hpInPercent === true || !maxHp ? amount - (numeric(hit.overkill) ?? 0) : maxHp;
    enemy.frail = amount >= 2 * hp || undefined;
  }
  enemy.damageTaken += amount;
}

/** A pot, a crate or a critter: it broke at once, and never fought. */
export const isScenery = (enemy: Enemy | undefined) => enemy?.frail === true && !enemy.acted;

/** 2 for the fight's very name, 1 for whole words of it, as Gorm is of "Gorm the Vast", or else 0. */
function likenessOf({ name }: Boss, fightName: string | undefined): number {
  if (!name || fightName === undefined) return 0;
  if (name === fightName) return 2;
  const spaced = (text: string) => ` ${text.replaceAll(',', '')} `;
  return Number(spaced(fightName).includes(spaced(name)));
}

/**
 * Whether an enemy that was just hit should replace the current boss: it has the fight's name, or more HP, or the boss
 * is dead and this one is about as large, as with twin bosses and later phases. In a log without HP, the damage that an
 * enemy has taken stands in for its HP.
 */
export function outranks(rival: Boss, boss: Boss | undefined, enemies: Enemy[], fightName?: string): boolean {
  if (!boss) return true;
  const byName = likenessOf(rival, fightName) - likenessOf(boss, fightName);
  if (byName !== 0) return byName > 0;
  const [ofRival, ofBoss] = [rival, boss].map((actor) => enemies.find(({ id }) => id === actor.id));
  if (isScenery(ofRival) !== isScenery(ofBoss)) return isScenery(ofBoss);
  const [rivalHp, bossHp] = [rival.maxHp ?? ofRival?.damageTaken ?? 0, boss.maxHp ?? ofBoss?.damageTaken ?? 0];
  return boss.dead ? rivalHp >= bossHp / 2 : rivalHp > bossHp;
}

export function noteHp(boss: Boss, hp: number | undefined, maxHp: number | undefined): void {
  boss.maxHp = maxHp ?? boss.maxHp;
  if (hp !== undefined) boss.lowestHp = Math.min(hp, boss.lowestHp ?? hp);
}

export function lowestHpPercent(boss: Boss | undefined): number | undefined {
  if (boss?.dead) return 0;
  return boss?.maxHp && boss.lowestHp !== undefined ? percent(boss.lowestHp, boss.maxHp) : undefined;
}

/** Whether both were in the fight for at least half the time of the one that was there less. Phases follow each other. */
function wereFoughtTogether(...pair: [Enemy, Enemy]): boolean {
  const [starts, ends] = [pair.map(({ firstAt = 0 }) => firstAt), pair.map(({ lastAt = 0 }) => lastAt)];
  const shorterMs = Math.min(...pair.map(({ firstAt = 0, lastAt = 0 }) => lastAt - firstAt));
  return Math.min(...ends) - Math.max(...starts) >= shorterMs / 2;
}

/**
 * The HP of twins or a council: the boss, and the enemies of about its size that were fought beside it. Those that
 * took no damage are left out, since FFXIV's invisible units have their boss's HP. In a fight that the game names,
 * they may also follow each other.
 */
export function councilOf(
  boss: Boss,
  enemies: Enemy[],
  fightName: string | undefined,
): Pick<FightSummary, 'bosses' | 'combinedHpPercent'> | undefined {
  const [own, bossHp] = [enemies.find(({ id }) => id === boss.id), boss.maxHp];
  if (!own || !bossHp) return undefined;
  const members = enemies.filter((enemy) => {
    const { maxHp = 0, damageTaken } = enemy;
    const isAlike = maxHp >= bossHp / 2 && maxHp <= 2 * bossHp;
    const hasSameClaim = likenessOf(enemy, fightName) === likenessOf(boss, fightName);
    return isAlike && hasSameClaim && damageTaken > 0 && (fightName !== undefined || wereFoughtTogether(enemy, own));
  });
  if (members.length < 2) return undefined;
  const hpLeft = sumOf(members, ({ dead, maxHp = 0, lowestHp = maxHp }) => (dead ? 0 : lowestHp));
  return {
    bosses: members.map((member) => ({ name: member.name ?? member.id, hpPercent: lowestHpPercent(member) })),
    combinedHpPercent: percent(
      hpLeft,
      sumOf(members, ({ maxHp = 0 }) => maxHp),
    ),
  };
}
