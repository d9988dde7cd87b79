import type { RecordedEvent } from '../../events/event.js';
import { type Level, levelOf } from '../../events/levels.js';
import { PatternGrouper } from './grouper.js';

/** What some events are: how many of each type and level, and the patterns of their messages. */
export class Summary {
  matched = 0;
  /** Log records that are in no pattern, because `message` is missing or is not text. */
  withoutMessage = 0;
  readonly types = new Map<string, number>();
  readonly levels = new Map<Level, number>();
  readonly messages = new PatternGrouper();

  add(event: RecordedEvent): void {
    const level = levelOf(event);
    this.matched++;
    this.types.set(event.type, (this.types.get(event.type) ?? 0) + 1);
    if (level) this.levels.set(level, (this.levels.get(level) ?? 0) + 1);
    if (event.kind === 'log' && typeof event.data?.message !== 'string') this.withoutMessage++;
    this.messages.add(event, false, level);
  }
}
