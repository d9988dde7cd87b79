import { OpenFight } from './open-fight.js';
import type { SavedSplitterState, SaveValue } from './saved-events.js';
import type { Scene } from './scene.js';

const SLOTS = 8;

/** A splitter's fights: those that are open, and the closed ones that may yet resume. Each is saved under its slot. */
export class FightSlots {
  /** In the order of their slots, which is the same after a restart. The list is replaced, never changed in place. */
  all: readonly OpenFight[] = [];
  readonly #slots: (OpenFight | undefined)[];
  readonly #changed = new Set<number>();

  constructor(saved: SavedSplitterState, scene: Scene) {
    this.#slots = Array.from({ length: SLOTS }, (_, slot) => OpenFight.restore(saved, slot, scene));
    this.#list();
  }

  get isFull(): boolean {
    return this.all.length === SLOTS;
  }

  /** There must be a free slot. */
  add(fight: OpenFight): void {
    this.#slots[this.#slots.indexOf(undefined)] = fight;
    this.markChanged(fight);
    this.#list();
  }

  remove(fight: OpenFight): void {
    this.markChanged(fight);
    this.#slots[this.#slots.indexOf(fight)] = undefined;
    this.#list();
  }

  markChanged(fight: OpenFight): void {
    this.#changed.add(this.#slots.indexOf(fight));
  }

  save(saveValue: SaveValue): void {
    for (const slot of this.#changed) {
      const fight = this.#slots[slot];
      if (fight) fight.save(slot, saveValue);
      else OpenFight.deleteSaved(slot, saveValue);
    }
    this.#changed.clear();
  }

  #list(): void {
    this.all = this.#slots.filter((fight) => fight !== undefined);
  }
}
