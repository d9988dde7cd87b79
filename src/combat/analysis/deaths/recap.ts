import type { RecordedEvent } from '../../../events/event.js';
import { amountOf, dataOf, numeric, overhealOf, sourceOf, targetOf, text } from '../../fields.js';
import type { Fight } from '../fight.js';
import { type Actor, rootOwnerOf } from '../roster.js';
import { type Statuses, type StatusSpan, statusName } from '../statuses.js';
import type { StandIns } from './stand-ins.js';

/** A status that arrives this soon after a hit was probably meant for it. */
const LATE_MS = 1500;
/** WoW removes a dying unit's auras one by one, and may log the blow only afterwards. Real logs show up to 40 ms. */
const AURA_REMOVAL_MS = 100;

export interface RecapRow {
  elapsedMs: number;
  type: string;
  actionName?: string;
  sourceName?: string;
  amount?: number;
  instantKill?: true;
  hpBefore?: number;
  hpAfter?: number;
  victimStatuses?: string[];
  attackerStatuses?: string[];
  [detail: string]: unknown;
}

const names = (spans: StatusSpan[]) => spans.map(statusName);

/** Describes the hits, heals and HP of one victim's last seconds. */
export class Recap {
  readonly #fight: Fight;
  readonly #statuses: Statuses;
  readonly #standIns: StandIns;
  /** The victim's statuses that ended from this time on were ended by the death. */
  readonly #dyingFromMs: number;
  readonly #life: RecordedEvent[];
  /** For each hit or heal, the `hp` event in which it took effect (FFXIV applies them late), and the one before. */
  readonly #landings = new Map<RecordedEvent, { reading: RecordedEvent; previous?: RecordedEvent }>();

  constructor(fight: Fight, statuses: Statuses, standIns: StandIns, life: RecordedEvent[], blow?: RecordedEvent) {
    this.#fight = fight;
    this.#statuses = statuses;
    this.#standIns = standIns;
    this.#dyingFromMs = blow && fight.summary.game === 'wow' ? fight.elapsedMs(blow) - AURA_REMOVAL_MS : Infinity;
    this.#life = life;
    // One sequence can hold several hits on one target, which land in order.
    const pending: RecordedEvent[] = [];
    let previous: RecordedEvent | undefined;
    for (const event of life) {
      const sequence = text(dataOf(event).sequence);
      if (event.type !== 'hp') {
        if (sequence !== undefined) pending.push(event);
        continue;
      }
      const index = pending.findIndex((effect) => text(dataOf(effect).sequence) === sequence);
      for (const effect of index < 0 ? [] : pending.splice(index, 1))
        this.#landings.set(effect, { reading: event, previous });
      previous = event;
    }
  }

  rows(sinceTimestamp: number): RecapRow[] {
    const landed = new Set([...this.#landings.values()].map(({ reading }) => reading));
    let lastHp: unknown;
    return this.#life.flatMap((event) => {
      const { hp } = dataOf(event);
      const isShown = event.type !== 'hp' || (hp !== lastHp && !landed.has(event));
      if (event.type === 'hp') lastHp = hp;
      return isShown && event.timestamp >= sinceTimestamp ? [this.#row(event)] : [];
    });
  }

  describeBlow(blow: RecordedEvent) {
    const data = dataOf(blow);
    const { type: _, hpBefore, ...row } = this.#row(blow);
    const reported = numeric(data.overkill);
    // A game that gives the HP after a hit would have given the overkill too, had there been any.
    const mayEstimate = reported === undefined && data.instantKill !== true;
    const estimate = mayEstimate && hpBefore !== undefined ? Math.max(0, amountOf(data) - hpBefore) : undefined;
    return {
      ...row,
      actionName: row.actionName,
      amount: amountOf(data),
      actionId: text(data.actionId),
      sourceId: sourceOf(data),
      hpBefore,
      maxHp: numeric(data.maxHp),
      hpInPercent: data.hpInPercent === true || undefined,
      overkill: reported ?? estimate ?? (data.hpAfter === 0 ? 0 : undefined),
      overkillEstimated: estimate === undefined ? undefined : true,
      lateStatuses: this.#lateStatuses(blow),
    };
  }

  #row(event: RecordedEvent): RecapRow {
    const data = dataOf(event);
    const { type } = event;
    const elapsedMs = this.#fight.elapsedMs(event);
    if (type === 'hp')
      return { elapsedMs, type, hpAfter: numeric(data.hp), shieldPercent: numeric(data.shieldPercent) || undefined };
    const landing = this.#landings.get(event);
    const sourceId = data.unattributed === true ? undefined : sourceOf(data);
    const isHit = type === 'damage' || type === 'miss';
    const principalId = isHit ? this.#standIns.principalOf(sourceId, elapsedMs) : undefined;
    const heldUntilMs = Math.min(elapsedMs, this.#dyingFromMs);
    return {
      elapsedMs,
      type,
      actionName: text(data.actionName) ?? text(data.actionId),
      sourceName: this.#fight.roster.get(sourceId)?.name ?? sourceId,
      amount: numeric(data.amount),
      critical: data.critical === true || undefined,
      instantKill: data.instantKill === true || undefined,
      redirected: data.redirected === true || undefined,
      reason: text(data.reason),
      absorbed: numeric(data.absorbed) || undefined,
      overheal: (type === 'heal' && overhealOf(data)?.estimated === false && numeric(data.overheal)) || undefined,
      // Prefer the HP just before the hit landed, since other effects can land between its announcement and then.
      hpBefore: numeric(dataOf(landing?.previous).hp) ?? numeric(data.hpBefore),
      hpAfter: numeric(data.hpAfter) ?? numeric(dataOf(landing?.reading).hp),
      landedMs: landing && this.#fight.elapsedMs(landing.reading),
      shieldPercent: (isHit && numeric(dataOf(landing?.previous).shieldPercent)) || undefined,
      victimStatuses: isHit ? names(this.#statuses.atHit(targetOf(data), event, elapsedMs, heldUntilMs)) : undefined,
      attackerStatuses: isHit
        ? names([principalId, sourceId].flatMap((id) => this.#statuses.atHit(id, event, elapsedMs)))
        : undefined,
      standsInFor: principalId,
    };
  }

  /** What the victim's side put on the victim or the attacker only after the server had fixed the damage. */
  #lateStatuses(blow: RecordedEvent) {
    const data = dataOf(blow);
    const atMs = this.#fight.elapsedMs(blow);
    const landing = this.#landings.get(blow)?.reading;
    const untilMs = Math.max(atMs + LATE_MS, landing ? this.#fight.elapsedMs(landing) : 0);
    const victim = this.#fight.roster.get(targetOf(data));
    const isAlly = (giver?: Actor) => giver?.enemy === false && rootOwnerOf(giver).hostile === victim?.hostile;
    const attacker = this.#standIns.principalOf(sourceOf(data), atMs) ?? sourceOf(data);
    const late = Object.entries({ victim: targetOf(data), attacker }).flatMap(([on, targetId]) =>
      this.#statuses
        .gained(targetId, atMs, untilMs)
        .filter((span) => isAlly(this.#fight.roster.get(span.sourceId)))
        .map((span) => ({ name: statusName(span), on, lateMs: span.fromMs - atMs })),
    );
    return late.length > 0 ? late : undefined;
  }
}
