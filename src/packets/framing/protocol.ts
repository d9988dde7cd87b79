// A protocol file: how a game's bytes are cut into messages, and what the messages are.
import { z } from 'zod';
import { groupBy } from '../../common/collections.js';
import { AfterlogError, quote } from '../../common/errors.js';
import { MiB } from '../../common/limits.js';
import { describeIssues } from '../../common/schemas.js';
import type { Data } from '../../events/event.js';
import { type Channel, DIRECTIONS, type Direction, parseHex } from '../../events/packet.js';
import { toHex } from '../bytes.js';
import { checkFieldTypes, FIELD_KEYS, type Layout, layoutOf, opcodeNumber } from '../layouts/layout-file.js';
import type { OpcodeKey, OpcodeNames } from '../opcode-table.js';
import { type Framing, NUMBER_TYPES, WIDTHS } from './framing.js';

const MAX_MESSAGE_KINDS = 4096;
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', 0: '\0' };
const CONTROLS: Record<string, string> = { CRLF: '0D0A', LF: '0A', NEWLINE: '0A', CR: '0D', NUL: '00' };

export const PROTOCOL_NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N} _.-]{0,63}$/u;
export const PROTOCOL_NAME_RULE = 'up to 64 letters, digits, spaces, dots, dashes and underscores';

/** Hex if it reads as hex or names a control character, and otherwise text. */
function delimiterHex(text: string): string {
  const bytes = parseHex(CONTROLS[text.toUpperCase()] ?? text);
  return toHex(bytes?.length ? bytes : Buffer.from(text.replace(/\\([nrt0])/g, (all, key) => ESCAPES[key] ?? all)));
}

const offset = z.int().min(0).max(1024);

const messageKind = z.looseObject({
  opcode: opcodeNumber.optional(),
  name: z.string().trim().min(1).max(256).optional(),
  direction: z.enum(DIRECTIONS).optional(),
  fields: z.array(z.looseObject({ name: z.string() })).optional(),
});

const MESSAGE_KEYS = [...Object.keys(messageKind.shape), 'enums', 'minimumLength'];
const NOTE_KEYS = ['description', 'comment'];
/** The layout types for text and bytes whose size is not given. */
const TO_THE_END = new Map<unknown, string>([
  ['utf8', 'string'],
  ['hex', 'bytes'],
]);

const protocolFile = z.strictObject({
  name: z.string().regex(PROTOCOL_NAME, `must be ${PROTOCOL_NAME_RULE}`).optional(),
  description: z.string().optional(),
  port: z.int().min(1).max(65_535).optional(),
  lengthOffset: offset.optional(),
  lengthType: z.enum(NUMBER_TYPES).optional(),
  lengthAdjust: z.int().min(-MiB).max(MiB).optional(),
  delimiter: z.string().min(1).max(64).transform(delimiterHex).optional(),
  datagram: z.boolean().optional(),
  opcodeOffset: offset.optional(),
  opcodeType: z.enum(NUMBER_TYPES).optional(),
  maxMessageBytes: z
    .int()
    .min(1)
    .max(64 * MiB)
    .optional(),
  messages: z.array(messageKind).max(MAX_MESSAGE_KINDS).default([]),
});

export type MessageKind = z.output<typeof messageKind>;

export interface Protocol {
  name: string;
  framing: Framing & { port?: number };
  messages: MessageKind[];
  /** Of the messages that have fields. */
  layouts: Layout[];
}

export const goes = (kind: MessageKind, direction: Direction | undefined) =>
  !direction || !kind.direction || kind.direction === direction;

export class ProtocolNames implements OpcodeNames {
  readonly #kinds: Map<number | undefined, MessageKind[]>;

  constructor({ messages }: Protocol) {
    this.#kinds = groupBy(messages, ({ opcode }) => opcode);
  }

  opcodes(_channel: Channel, direction: Direction): number[] {
    const found = [...this.#kinds].filter(([, kinds]) => kinds.some((kind) => goes(kind, direction)));
    return found.flatMap(([opcode]) => opcode ?? []).sort((a, b) => a - b);
  }

  hasName(lowerCase: string): boolean {
    return [...this.#kinds.values()].flat().some(({ name }) => name?.toLowerCase() === lowerCase);
  }

  names({ opcode, direction }: OpcodeKey): string[] {
    return this.#kinds.get(opcode)?.flatMap((kind) => (goes(kind, direction) && kind.name) || []) ?? [];
  }
}

export const invalid = (reason: string) => new AfterlogError('invalid_argument', `Not a valid protocol: ${reason}.`);

function check<Output>(schema: z.ZodType<Output>, json: unknown): Output {
  const parsed = schema.safeParse(json);
  if (parsed.success) return parsed.data;
  throw invalid(describeIssues(parsed.error));
}

/** Gives an opcode without an offset its place behind the length. */
function completeFraming(framing: Protocol['framing']): Protocol['framing'] {
  const { lengthOffset = 0, lengthType, delimiter, datagram, opcodeOffset, opcodeType } = framing;
  if ([lengthType, delimiter, datagram].filter(Boolean).length !== 1)
    throw invalid('give exactly one of lengthType, delimiter and datagram');
  if (!lengthType && (framing.lengthOffset || framing.lengthAdjust))
    throw invalid('lengthOffset and lengthAdjust need lengthType');
  if (!opcodeType && opcodeOffset) throw invalid('opcodeOffset needs opcodeType');
  if (!opcodeType || !lengthType) return framing;
  const lengthEnd = lengthOffset + WIDTHS[lengthType];
  if (opcodeOffset === undefined || (lengthType === 'varint' && opcodeOffset === lengthOffset))
    return { ...framing, opcodeOffset: lengthEnd };
  if (opcodeOffset < lengthEnd && opcodeOffset + WIDTHS[opcodeType] > lengthOffset)
    throw invalid(`the opcode at byte ${opcodeOffset} overlaps the length. Both count from the message's first byte`);
  return framing;
}

/** A layout file keeps keys that it does not know. In a protocol they are slips, which would give wrong values. */
function checkKeys(object: Data, known: string[], owner: string): void {
  const unknown = Object.keys(object).find((key) => !known.includes(key) && !NOTE_KEYS.includes(key));
  if (unknown) throw invalid(`${owner} has the key ${quote(unknown)}, which is none of ${known.join(', ')}`);
}

function layoutFields(fields: NonNullable<MessageKind['fields']>, messageName: string): Data[] {
  const names = new Set<string>();
  return fields.map((field) => {
    checkKeys(field, FIELD_KEYS, `the field ${quote(field.name)}`);
    if (names.has(field.name)) throw invalid(`${quote(messageName)} has two fields named ${quote(field.name)}`);
    names.add(field.name);
    const type = ((field.count ?? field.length) === undefined && TO_THE_END.get(field.type)) || field.type;
    return { offset: field.after === undefined ? undefined : 0, ...field, type };
  });
}

function layoutsOf(messages: MessageKind[]): Layout[] {
  const [kinds, names] = [new Set<string>(), new Set<string>()];
  return messages.flatMap((message) => {
    const { opcode, direction, fields, name = `opcode_${opcode}${direction ? `_${direction}` : ''}` } = message;
    checkKeys(message, MESSAGE_KEYS, `the message ${quote(name)}`);
    if (opcode === undefined && message.name === undefined) throw invalid('each of messages needs an opcode or a name');
    const kind = `${opcode ?? name} ${direction}`;
    if (kinds.has(kind)) throw invalid(`messages has ${quote(opcode ?? name)} twice`);
    kinds.add(kind);
    if (!fields?.length) return [];
    if (names.has(name)) throw invalid(`two messages with fields are named ${quote(name)}`);
    names.add(name);
    const layout = layoutOf({ ...message, name, fields: layoutFields(fields, name) });
    checkFieldTypes(layout);
    return layout;
  });
}

/** `fallbackName` is for a file that gives none. */
export function parseProtocol(json: unknown, fallbackName: string): Protocol {
  const { name = fallbackName, description, messages, ...framing } = check(protocolFile, json);
  return { name, framing: completeFraming(framing), messages, layouts: layoutsOf(messages) };
}

export const framingKeys = protocolFile.omit({ name: true, description: true, maxMessageBytes: true, messages: true });

export const messagesIn = ({ messages }: Data) => check(protocolFile.pick({ messages: true }), { messages }).messages;
