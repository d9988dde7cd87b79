import type { FightListener } from '../../combat/split/splitter.js';
import { encounterEvent, type FightSummary } from '../../combat/summary.js';
import { GIVEN_FIGHT_IDS } from '../../events/commit/commit.js';
import type { RecordedEvent } from '../../events/event.js';
import type { Draft } from './draft.js';

/** Puts what the splitters decide into the commit that is being drafted. */
export class FightWriter implements FightListener {
  /** The stage sets `draft` to the current one before it calls a splitter. */
  constructor(public draft: Draft) {}

  opened(summary: FightSummary, copies: RecordedEvent[]): void {
    this.draft.archive(summary.id).copies.push(...copies);
    this.draft.append(encounterEvent('encounter_start', summary));
  }

  added(encounterId: string, event: RecordedEvent): void {
    this.draft.archive(encounterId).eventIds.push(event.id);
  }

  closed(summary: FightSummary): void {
    this.describe(summary, false);
    this.draft.append(encounterEvent('encounter_end', summary));
  }

  claim(encounterId: string): boolean {
    if (this.draft.get(GIVEN_FIGHT_IDS, encounterId)) return false;
    this.draft.set(GIVEN_FIGHT_IDS, encounterId, true);
    return true;
  }

  describe(summary: FightSummary, open: boolean): void {
    this.draft.archive(summary.id).header = { category: 'encounters', startedAt: summary.startedAt, open, summary };
  }
}
