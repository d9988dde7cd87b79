import { getOrCreate } from '../../common/collections.js';
import type { RecordedEvent } from '../../events/event.js';
import { actorOf, dataOf, expiryOf, numeric, sourceOf, statusOf, targetOf, text } from '../fields.js';
import type { Fight } from './fight.js';

export const STATUS_TYPES = ['status_gain', 'status_loss', 'actor_removed'];
export const STATUS_FIELDS = 'statusId statusName durationMs stacks debuff';

/** One status on one target from one source, from a gain or refresh to the next refresh, its loss or its expiry. */
export interface StatusSpan {
  /** Its gain, or its loss if it was gained before the recording began. */
  event: RecordedEvent;
  statusId: string;
  name?: string;
  sourceId: string | undefined;
  fromMs: number;
  toMs: number;
  /** When the unbroken run of refreshes began. */
  sinceMs: number;
  expiresMs: number;
  refreshed: boolean;
}

export class Statuses {
  /** By target, in the order gained. */
  readonly spans = new Map<string, StatusSpan[]>();
  /** By target and status: the latest span from each source. */
  readonly #latest = new Map<string, Map<string, StatusSpan[]>>();
  readonly #names = new Map<string, string>();
  readonly #debuffs = new Map<string, boolean>();

  constructor(fight: Fight) {
    for (const event of fight.events) {
      if (event.type === 'status_gain' || event.type === 'status_loss') this.#change(event, fight.elapsedMs(event));
      else if (event.type === 'actor_removed') this.#endAll(actorOf(dataOf(event)), fight.elapsedMs(event));
    }
    // A list of the statuses in force at the pull may give ids alone, which other events put a name to.
    for (const spans of this.spans.values()) for (const span of spans) span.name ??= this.#names.get(span.statusId);
  }

  at(targetId: string, atMs: number): StatusSpan[] {
    return this.#of(targetId).filter((span) => span.fromMs <= atMs && atMs < span.toMs);
  }

  /**
   * The statuses active at a hit. Within the hit's millisecond, a status that the hit applied does not count, and one
   * that it removed, such as a shield, does. So does one that was lost no earlier than `heldUntilMs`.
   */
  atHit(targetId: string | undefined, hit: RecordedEvent, atMs: number, heldUntilMs = atMs): StatusSpan[] {
    const during = this.#of(targetId).filter(
      (span) => span.toMs >= heldUntilMs && (span.fromMs < atMs || (span.fromMs === atMs && span.event.id < hit.id)),
    );
    const isReplaced = (span: StatusSpan) =>
      (span.refreshed || span.toMs < atMs) &&
      during.some((other) => other.event.id > span.event.id && isSameStatus(span, other));
    return during.filter((span) => !isReplaced(span));
  }

  /** Whether the game calls a status a debuff, if any of its events says. */
  statedDebuff(statusId: string): boolean | undefined {
    return this.#debuffs.get(statusId);
  }

  /** Those newly gained after `fromMs`, up to `toMs`. */
  gained(targetId: string | undefined, fromMs: number, toMs: number): StatusSpan[] {
    return this.#of(targetId).filter(
      (span) => span.sinceMs === span.fromMs && span.fromMs > fromMs && span.fromMs <= toMs,
    );
  }

  #of(targetId: string | undefined): StatusSpan[] {
    return (targetId !== undefined && this.spans.get(targetId)) || [];
  }

  #change(event: RecordedEvent, atMs: number): void {
    const data = dataOf(event);
    const [targetId, statusId, sourceId] = [targetOf(data), statusOf(data), sourceOf(data)];
    if (targetId === undefined || statusId === undefined) return;
    const name = text(data.statusName);
    if (name !== undefined) this.#names.set(statusId, name);
    if (typeof data.debuff === 'boolean') this.#debuffs.set(statusId, data.debuff);
    const active = getOrCreate(this.#latest, targetId, () => new Map());
    const latest = getOrCreate(active, statusId, (): StatusSpan[] => []);
    const times = { fromMs: atMs, toMs: atMs, sinceMs: atMs, expiresMs: Infinity };
    const span = { event, statusId, name, sourceId, ...times, refreshed: false };
    if (event.type === 'status_loss' && latest.length > 0) {
      lose(span, latest);
      return;
    }
    if (event.type === 'status_gain') gain(span, latest);
    else latest.push(Object.assign(span, { fromMs: -Infinity, sinceMs: -Infinity }));
    getOrCreate(this.spans, targetId, () => []).push(span);
  }

  #endAll(targetId: string | undefined, atMs: number): void {
    for (const span of this.#of(targetId)) span.toMs = Math.min(span.toMs, atMs);
  }
}

const isSameStatus = (a: StatusSpan, b: StatusSpan) => a.statusId === b.statusId && a.sourceId === b.sourceId;

function gain(span: StatusSpan, latest: StatusSpan[]): void {
  span.expiresMs = expiryOf(dataOf(span.event), span.fromMs);
  span.toMs = span.expiresMs;
  const index = latest.findIndex((other) => other.sourceId === span.sourceId);
  const previous = latest[index];
  latest[previous ? index : latest.length] = span;
  if (!previous || previous.toMs <= span.fromMs) return;
  previous.toMs = span.fromMs;
  previous.refreshed = true;
  span.sinceMs = previous.sinceMs;
}

/** A loss that names no known source ends the status whoever gave it. */
function lose(loss: StatusSpan, latest: StatusSpan[]): void {
  for (const span of latest) {
    const matches = loss.sourceId === undefined || span.sourceId === undefined || span.sourceId === loss.sourceId;
    if (matches) span.toMs = Math.min(span.toMs, loss.toMs);
  }
}

/** Such as `Vulnerability Up x2`. */
export function statusName(span: StatusSpan): string {
  const name = span.name ?? span.statusId;
  const stacks = numeric(dataOf(span.event).stacks) ?? 1;
  return stacks > 1 ? `${name} x${stacks}` : name;
}
