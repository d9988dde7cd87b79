import type { Actor } from './roster.js';

/** Who hit and who healed whom: where nothing says which side an NPC is on, its deeds do. */
export class Interactions {
  readonly #hit = new Map<Actor, Set<Actor>>();
  readonly #healed = new Map<Actor, Set<Actor>>();

  note(type: string, source: Actor, target: Actor): void {
    const dealings = type === 'damage' ? this.#hit : type === 'heal' ? this.#healed : undefined;
    if (dealings && !dealings.get(source)?.add(target)) dealings.set(source, new Set([target]));
  }

  /** NPCs that heal players or hit their foes, and never trade a blow with a player. */
  allies(): Actor[] {
    const foes = new Set<Actor>();
    for (const [source, targets] of this.#hit) {
      for (const target of targets) {
        if (source.role === 'player') foes.add(target);
        if (target.role === 'player') foes.add(source);
      }
    }
    const hitters = [...this.#hit].filter(([, targets]) =>
      [...targets].some((target) => target.enemy && foes.has(target)),
    );
    const healers = [...this.#healed].filter(([, targets]) => [...targets].some((target) => target.role === 'player'));
    return [...hitters, ...healers].map(([source]) => source).filter((source) => !foes.has(source));
  }
}
