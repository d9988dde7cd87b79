// FFXIV deals many of a boss's hits through invisible units that have the boss's name. Players can put no status on such
// a unit: what they put on the boss weakens its hits.
import { groupBy } from '../../../common/collections.js';
import type { Data } from '../../../events/event.js';
import { actorOf, dataOf, numeric } from '../../fields.js';
import { mergeAnnouncements } from '../../roles.js';
import type { Fight } from '../fight.js';
import type { Actor } from '../roster.js';
import type { Statuses } from '../statuses.js';

export const STAND_IN_FIELDS = 'maxHp npcId';

export class StandIns {
  readonly #fight: Fight;
  readonly #statuses: Statuses;
  readonly #announced = new Map<string | undefined, Data>();
  readonly #enemiesByName: Map<string | undefined, Actor[]>;

  constructor(fight: Fight, statuses: Statuses) {
    this.#fight = fight;
    this.#statuses = statuses;
    this.#enemiesByName = groupBy(
      fight.roster.all().filter(({ enemy, name }) => enemy && name !== undefined),
      ({ name }) => name,
    );
    for (const event of fight.events) {
      if (event.type !== 'actor') continue;
      const id = actorOf(dataOf(event));
      this.#announced.set(id, mergeAnnouncements(this.#announced.get(id) ?? {}, dataOf(event)));
    }
  }

  /** The id of the enemy for which an attacker stands in at an instant, if it is a stand-in. */
  principalOf(attackerId: string | undefined, atMs: number): string | undefined {
    const attacker = this.#fight.roster.get(attackerId);
    if (!attacker?.enemy || attacker.id === this.#fight.summary.bossId || this.#wasTargeted(attacker)) return undefined;
    return this.#enemiesByName
      .get(attacker.name)
      ?.find((other) => this.#isLarger(other, attacker) && this.#statuses.at(other.id, atMs).length > 0)?.id;
  }

  #wasTargeted({ id }: Actor): boolean {
    const spans = this.#statuses.spans.get(id) ?? [];
    return spans.some(({ sourceId }) => this.#fight.roster.get(sourceId)?.enemy === false);
  }

  /** Two mobs of one pack share a name too, but they are of one kind and size. */
  #isLarger(other: Actor, attacker: Actor): boolean {
    const { bossId, game } = this.#fight.summary;
    const [large, small] = [this.#announced.get(other.id), this.#announced.get(attacker.id)];
    // A log that starts in mid-zone describes no actors.
    const mayDiffer = !large || !small || large.npcId !== small.npcId;
    if (game === 'ffxiv' && other.id === bossId && mayDiffer) return true;
    return (numeric(large?.maxHp) ?? 0) > 10 * (numeric(small?.maxHp) ?? Infinity);
  }
}
