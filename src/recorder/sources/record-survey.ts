import { kindOf } from '../../events/catalog.js';
import type { Data, EventInput } from '../../events/event.js';
import { hides, type PrivacyRule } from '../../events/privacy.js';
import type { RecordTrace } from '../../formats/format.js';

export interface RecordReport {
  /** How many events each rule made. */
  ruleCounts: Record<string, number>;
  /** The first event of each rule, and the first that no rule made. */
  samples: Pick<EventInput, 'type' | 'timestamp' | 'subject' | 'data'>[];
  /** Messages that no rule matched, each unlike the others. */
  otherMessages: string[];
  /** Lines that no pattern matched. They are kept: each in the `detail` of the record before it, or as a message. */
  unmatched: { lines: number; examples: string[] };
}

const MAX_SAMPLES = 8;
const MAX_EXAMPLES = 8;
const MAX_FIELDS = 20;
const TEXT_LENGTH = 160;

function clip(value: unknown): unknown {
  const text = typeof value === 'string' ? value : (JSON.stringify(value) ?? '');
  return text.length > TEXT_LENGTH ? `${text.slice(0, TEXT_LENGTH).toWellFormed()}…` : value;
}

const clipFields = (data: Data) =>
  Object.fromEntries(
    Object.entries(data)
      .slice(0, MAX_FIELDS)
      .map(([key, value]) => [String(clip(key)), clip(value)]),
  );

/** The first few texts that differ in more than their numbers. */
class Examples {
  readonly #byShape = new Map<string, string>();

  get texts(): string[] {
    return [...this.#byShape.values()];
  }

  add(text: string): void {
    if (this.#byShape.size >= MAX_EXAMPLES) return;
    const shape = text.slice(0, TEXT_LENGTH).replace(/\d+/g, '0');
    if (!this.#byShape.has(shape)) this.#byShape.set(shape, String(clip(text)));
  }
}

/** Collects what the author of a format file needs to see of a dry run. */
export class RecordSurvey {
  readonly #hidden: PrivacyRule;
  readonly #ruleCounts = new Map<string, number>();
  /** By the name of the rule. */
  readonly #samples = new Map<string | undefined, RecordReport['samples'][number]>();
  readonly #otherMessages = new Examples();
  readonly #unmatched = new Examples();
  #unmatchedLines = 0;

  constructor(hidden: PrivacyRule) {
    this.#hidden = hidden;
  }

  /** Lists these rules even if they match nothing. */
  expectRules(names: string[]): void {
    for (const name of names) this.#ruleCounts.set(name, this.#ruleCounts.get(name) ?? 0);
  }

  add({ event, rule, unmatchedLines }: RecordTrace): void {
    const { type, timestamp, kind = kindOf(type), subject, data } = event;
    if (hides(this.#hidden, { type, kind, data, timestamp: 0, source: '' })) return;
    if (rule !== undefined) this.#ruleCounts.set(rule, (this.#ruleCounts.get(rule) ?? 0) + 1);
    else this.#otherMessages.add(String(data?.message));
    if (!this.#samples.has(rule) && this.#samples.size < MAX_SAMPLES) {
      this.#samples.set(rule, {
        type,
        timestamp,
        subject: subject && String(clip(subject)),
        data: clipFields(data ?? {}),
      });
    }
    this.#unmatchedLines += unmatchedLines.length;
    for (const line of unmatchedLines) this.#unmatched.add(line);
  }

  /** Undefined unless a format file read some of the input. */
  report(): RecordReport | undefined {
    if (this.#samples.size === 0) return undefined;
    return {
      ruleCounts: Object.fromEntries(this.#ruleCounts),
      samples: [...this.#samples.values()],
      otherMessages: this.#otherMessages.texts,
      unmatched: { lines: this.#unmatchedLines, examples: this.#unmatched.texts },
    };
  }
}
