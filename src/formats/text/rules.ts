import { quote } from '../../common/errors.js';
import type { Pattern } from '../../common/pattern.js';
import { kindOf } from '../../events/catalog.js';
import type { Data, EventInput } from '../../events/event.js';
import { hides, type PrivacyRule } from '../../events/privacy.js';
import type { FieldTypes } from './field-types.js';
import type { FormatFile } from './format-file.js';
import type { LevelReader } from './line-syntax.js';
import { valueAt } from './object-syntax.js';

type RuleDefinition = FormatFile['rules'][number];

const HOLE = /\{([\w.@-]+)\}/g;
const ONLY_HOLE = /^\{([\w.@-]+)\}$/;

const textOf = (value: unknown) => (typeof value === 'object' ? JSON.stringify(value) : String(value));

/** A template that is a single `{name}` keeps that field's type. */
function fill(template: string, fields: Data): unknown {
  const only = ONLY_HOLE.exec(template)?.[1];
  if (only !== undefined) return valueAt(fields, only);
  return template.replace(HOLE, (_, name: string) => textOf(valueAt(fields, name) ?? ''));
}

export interface RuleContext {
  compile(source: string): Pattern;
  types: FieldTypes;
  readLevel: LevelReader;
  /** The fields that a record can have, or undefined if it can have any. */
  recordFields: string[] | undefined;
}

/** Turns the records that it matches into events of its type. */
export class Rule {
  readonly name: string;
  readonly type: string;
  /** Whether its records never go on in lines that match no pattern. */
  readonly isOneLine: boolean;
  readonly #definition: RuleDefinition;
  readonly #context: RuleContext;
  readonly #conditions: [field: string, pattern: Pattern][];

  constructor(definition: RuleDefinition, context: RuleContext) {
    const { name, type, match, set, subject = '' } = definition;
    this.name = name ?? type;
    this.type = type;
    this.isOneLine = definition.oneLine ?? kindOf(type) === 'combat';
    this.#definition = definition;
    this.#context = context;
    this.#conditions = Object.entries(typeof match === 'string' ? { message: match } : match).map(([field, source]) => [
      field,
      context.compile(source),
    ]);
    if (!context.recordFields) return;
    const known = [...context.recordFields, ...this.#conditions.flatMap(([, pattern]) => pattern.groupNames)];
    const holes = [subject, ...Object.values(set)].flatMap((template) => [...String(template).matchAll(HOLE)]);
    const used = [...this.#conditions.map(([field]) => field), ...holes.map(([, field = '']) => field)];
    const unknown = used.find((field) => !known.includes(field));
    if (unknown !== undefined) throw new Error(`no pattern has a group named ${quote(unknown)}`);
  }

  mayHide(rule: PrivacyRule): boolean {
    const { type, kind = kindOf(type), set } = this.#definition;
    const hasFixedChannel = typeof set.channel === 'string' && !set.channel.includes('{');
    const data = { channel: hasFixedChannel ? set.channel : rule.channels[0] };
    return hides(rule, { type, kind, data, timestamp: 0, source: '' });
  }

  /** `record` is the `data` of the record's `log` event. Returns undefined if the rule does not match it. */
  apply(record: Data, timestamp: number): EventInput | undefined {
    const { types, readLevel } = this.#context;
    let own: Data | undefined;
    for (const [field, pattern] of this.#conditions) {
      const value = valueAt(record, field);
      const match = value === undefined ? null : pattern.exec(textOf(value));
      if (!match) return undefined;
      own ??= {};
      types.copyGroups(pattern.groupNames, match, own);
    }
    const { type, kind, subject: template, set } = this.#definition;
    const fields = { ...record, ...own };
    // The event's own fields say what the message said, and a level belongs to a `log` event.
    const { level, message, ...others } = record;
    const data: Data = type === 'log' ? { ...fields } : { ...others, ...own };
    for (const [name, value] of Object.entries(set)) {
      data[name] = typeof value === 'string' ? types.convert(name, fill(value, fields)) : value;
    }
    if (type === 'log') data.level = readLevel(data.level) ?? level;
    if (type === 'chat') data.message ??= message;
    const actor = type.startsWith('cast') ? (data.sourceId ?? data.sourceName) : (data.targetId ?? data.targetName);
    const subject = template === undefined ? (actor ?? data.actorId) : fill(template, fields);
    return { type, timestamp, kind, subject: subject === undefined ? undefined : textOf(subject), data };
  }
}
