import { getOrCreate, groupBy, sumOf } from '../../common/collections.js';
import type { RecordedEvent } from '../../events/event.js';
import { LEVEL_FIELDS, type Level, levelOf, severityOf } from '../../events/levels.js';
import { exceptionIn, serverErrorIn, withException } from './failures.js';
import { findWordValues } from './merging.js';
import { byImportance } from './ranking.js';
import { Shapes } from './shapes.js';
import { eitherOf, type Token, tokenise, WILDCARD } from './tokens.js';

/** The keys of `data` that grouping reads. */
export const GROUPED_FIELDS = ['message', 'logger', 'detail', ...LEVEL_FIELDS];

/** These bound the memory, and how long one step can hold up recording. */
const MAX_SHAPES = 1000;
const MAX_TEMPLATES = 5000;
const MAX_LOGGER_LENGTH = 256;

/** Messages of one type and level that differ only in their values. */
export interface MessagePattern {
  /** With `<*>` wherever the messages differ. */
  template: string;
  count: number;
  /** How many of them are from the run that another is compared with. */
  baselineCount: number;
  /** The first of them. */
  exampleId: number;
  /** The earliest and the latest of their timestamps. */
  firstAt: number;
  lastAt: number;
  type: string;
  level?: Level;
  /** Set if all have the same one. */
  logger?: string;
  /** For errors: the exceptions that their stack traces name. */
  exceptions?: string[];
  /** For requests that failed in the server, such as 500. */
  status?: number;
}

type Tally = Omit<MessagePattern, 'template'>;
type Template = Tally & { tokens: Token[] };

const scopeOf = ({ type, level, status }: Tally) => `${level} ${status} ${type}`;

function addTo(tally: Tally, count: number, exampleId: number, logger: unknown, firstAt: number, lastAt: number): void {
  tally.count += count;
  if (firstAt < tally.firstAt) tally.firstAt = firstAt;
  if (lastAt > tally.lastAt) tally.lastAt = lastAt;
  if (exampleId < tally.exampleId) tally.exampleId = exampleId;
  if (logger !== tally.logger) tally.logger = undefined;
}

/** A name of two words is one value, as a name of one word is. */
function joinAdjacentValues(tokens: Token[]): Token[] {
  const joined: Token[] = [];
  for (const token of tokens) {
    const last = joined.at(-1);
    if (last?.key !== WILDCARD || token.key !== WILDCARD) joined.push(token);
    else if (last.text.includes(WILDCARD) || token.text.includes(WILDCARD)) last.text = eitherOf(last.text, '').text;
    else last.text += token.text;
  }
  return joined;
}

/** Groups the `message` of events into patterns, in bounded memory. */
export class PatternGrouper {
  /** How many messages are in no pattern, because there were too many patterns to keep. */
  ungrouped = 0;
  readonly #shapes = new Shapes<Tally>();
  readonly #typeNumbers = new Map<string, number>();
  #templates = new Map<string, Template>();

  /** Ignores an event that has no message. */
  add(event: RecordedEvent, isBaseline = false, level = levelOf(event)): void {
    const { id, timestamp, type, data } = event;
    if (typeof data?.message !== 'string') return;
    const { message, logger } = data;
    const status = serverErrorIn(message);
    const typeNumber = getOrCreate(this.#typeNumbers, type, () => this.#typeNumbers.size);
    const seed = (typeNumber * 600 + (status ?? 0)) * 8 + severityOf(level);
    const tally = this.#shapes.valueFor(message, seed, () => {
      const isName = typeof logger === 'string' && logger !== '' && logger.length <= MAX_LOGGER_LENGTH;
      const seen = { exampleId: id, firstAt: timestamp, lastAt: timestamp };
      return { count: 0, baselineCount: 0, ...seen, type, level, status, logger: isName ? logger : undefined };
    });
    addTo(tally, 1, id, logger, timestamp, timestamp);
    const exception = level === 'error' || level === 'fatal' ? exceptionIn(data.detail) : undefined;
    if (exception) tally.exceptions = withException(tally.exceptions, exception);
    if (isBaseline) tally.baselineCount++;
    if (this.#shapes.size < MAX_SHAPES) return;
    this.#tokeniseShapes();
    if (this.#templates.size > MAX_TEMPLATES) this.#makeRoom();
  }

  /** The most important first. */
  patterns(): MessagePattern[] {
    this.#tokeniseShapes();
    this.#merge();
    return this.#ranked().map(({ tokens, ...pattern }) => pattern);
  }

  #ranked(): (MessagePattern & Template)[] {
    const textOf = ({ tokens }: Template) =>
      tokens
        .map(({ text }) => text)
        .join('')
        .trim();
    return byImportance([...this.#templates.values()].map((template) => ({ ...template, template: textOf(template) })));
  }

  #tokeniseShapes(): void {
    for (const [text, tally] of this.#shapes.drain()) this.#keep({ ...tally, tokens: tokenise(text) });
  }

  #keep(template: Template): void {
    const key = `${scopeOf(template)}\n${template.tokens.map((token) => token.key).join(' ')}`;
    const known = getOrCreate(this.#templates, key, () => template);
    if (known === template) return;
    addTo(known, template.count, template.exampleId, template.logger, template.firstAt, template.lastAt);
    known.baselineCount += template.baselineCount;
    for (const name of template.exceptions ?? []) known.exceptions = withException(known.exceptions, name);
    for (const [place, token] of known.tokens.entries()) {
      const other = template.tokens[place]?.text ?? '';
      if (token.key === WILDCARD && token.text !== other) token.text = eitherOf(token.text, other).text;
    }
  }

  /** Goes round twice, since one value found can make templates alike that then show another. */
  #merge(): void {
    for (let round = 0; round < 2; round++) {
      const templates = [...this.#templates.values()];
      for (const scope of groupBy(templates, scopeOf).values()) findWordValues(scope.map(({ tokens }) => tokens));
      this.#replaceTemplates(
        templates.map((template) => ({ ...template, tokens: joinAdjacentValues(template.tokens) })),
      );
      if (this.#templates.size === templates.length) return;
    }
  }

  #makeRoom(): void {
    this.#merge();
    const kept = this.#ranked();
    this.ungrouped += sumOf(kept.splice(MAX_TEMPLATES / 2), ({ count }) => count);
    this.#replaceTemplates(kept);
  }

  #replaceTemplates(templates: Template[]): void {
    this.#templates = new Map();
    for (const template of templates) this.#keep(template);
  }
}
