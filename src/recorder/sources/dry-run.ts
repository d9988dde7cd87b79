import type { SplitSettings } from '../../combat/split/fight-state.js';
import { END_OF_INPUT, Splitter } from '../../combat/split/splitter.js';
import { brief, type FightSummary } from '../../combat/summary.js';
import { sumOf } from '../../common/collections.js';
import { messageOf } from '../../common/errors.js';
import { LIMITS } from '../../common/limits.js';
import type { Intake } from '../../connectors/connector.js';
import type { Batch, Receipt, Rejection } from '../../events/commit/batch.js';
import type { NewEvent } from '../../events/event.js';
import { hides, type PrivacyRule } from '../../events/privacy.js';
import { timestampNote } from '../../events/timestamp-units.js';
import { validateEvent } from '../../events/validate.js';

export interface DryRunReport {
  events: number;
  firstTimestamp?: number;
  lastTimestamp?: number;
  eventCounts: Record<string, number>;
  /** Without the id and source that a fight only gets when it is stored. */
  fights: Omit<ReturnType<typeof brief>, 'id' | 'source'>[];
}

/** Takes the pipeline's place in a dry run: counts a file's events and fights without storing them. */
export class DryRun implements Intake {
  readonly #eventCounts = new Map<string, number>();
  readonly #fights: FightSummary[] = [];
  #firstTimestamp: number | undefined;
  #lastTimestamp: number | undefined;
  readonly #settings: SplitSettings;
  readonly #privacyRule: PrivacyRule;
  readonly #splitter = new Splitter({
    opened() {},
    added() {},
    claim: () => true,
    closed: (summary) => this.#fights.push(summary),
  });
  #lastId = 0;

  constructor(settings: SplitSettings, privacyRule: PrivacyRule) {
    this.#privacyRule = privacyRule;
    this.#settings = settings;
  }

  report(): DryRunReport {
    return {
      events: sumOf([...this.#eventCounts.values()], (count) => count),
      firstTimestamp: this.#firstTimestamp,
      lastTimestamp: this.#lastTimestamp,
      eventCounts: Object.fromEntries(this.#eventCounts),
      fights: this.#fights.map(brief).map(({ id, source, ...fight }) => fight),
    };
  }

  /** What the author of a format should know about its fights. */
  get notes(): string[] {
    const unsided = this.#fights.filter(({ game, players, enemyNames, hasInferredEnemies }) => {
      return game === undefined && players.length > 1 && enemyNames.length === 0 && !hasInferredEnemies;
    });
    if (unsided.length === 0) return [];
    const remedy =
      'If some are enemies, give combat_start the name of the boss, declare the players with an actor rule that sets role, or set sourceRole and targetRole on hits.';
    return [
      `No actor is known to be an enemy in ${unsided.length} of ${this.#fights.length} fights, so all count as players there. ${remedy}`,
    ];
  }

  position(): undefined {
    return undefined;
  }

  async send({ events, source, last }: Batch): Promise<Receipt> {
    const defaults = { timestamp: Date.now(), source };
    const rejected: Rejection[] = [];
    const notes = new Set<string>();
    for (const [index, input] of events.entries()) {
      try {
        const { event } = validateEvent(input, defaults);
        const note = timestampNote(event.timestamp);
        if (note) notes.add(note);
        this.#count(event);
      } catch (error) {
        rejected.push({ index, message: messageOf(error) });
      }
    }
    if (last) this.#splitter.close(END_OF_INPUT);
    const stored = events.length - rejected.length;
    return { stored, throttled: 0, duplicates: 0, rejected, lastId: this.#lastId, archiveIds: [], notes: [...notes] };
  }

  #count(event: NewEvent): void {
    if (hides(this.#privacyRule, event)) return;
    const { type, timestamp } = event;
    if (this.#eventCounts.size < LIMITS.types || this.#eventCounts.has(type)) {
      this.#eventCounts.set(type, (this.#eventCounts.get(type) ?? 0) + 1);
    }
    this.#firstTimestamp = Math.min(timestamp, this.#firstTimestamp ?? timestamp);
    this.#lastTimestamp = Math.max(timestamp, this.#lastTimestamp ?? timestamp);
    this.#splitter.push({ id: ++this.#lastId, ...event }, this.#settings);
  }
}
