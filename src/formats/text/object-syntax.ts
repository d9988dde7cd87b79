// Formats whose lines are keys and values: JSON, Serilog's CLEF, and logfmt.
import { parseJson } from '../../common/json.js';
import { type Data, isData } from '../../events/event.js';
import { asNumber } from './field-types.js';
import type { FormatFile } from './format-file.js';
import { DEFAULT_LEVEL, type LevelReader, type LineSyntax, type ParsedLine } from './line-syntax.js';

/** As written by pino, bunyan, winston, zap, slog, logrus, structlog, Log4j, Logback, Monolog, .NET, ECS and Docker. */
const USUAL_KEYS = {
  time: 'time timestamp @timestamp ts Timestamp Time t datetime date asctime timeMillis created @t',
  level: 'level severity lvl log.level levelname level_name Level LogLevel loglevel log_level @level @l',
  logger: 'logger logger_name loggerName log.logger SourceContext Category category name channel target',
  message:
    'msg message Message RenderedMessage @message @m MessageTemplate short_message fields.message event text log',
  detail: 'stack stacktrace stack_trace exception Exception exc_info err.stack error.stack error.stack_trace @x',
};
/** An object without a message is its own message, up to this length. Its fields hold all of it. */
const OWN_MESSAGE_LENGTH = 1000;

const LOGFMT_PAIR = /\s*([\w.@/-]+)(?:=(?:"((?:[^"\\]|\\.)*)"|([^\s"]\S*|)))?(?=\s|$)/y;
const STRING_OR_NOT_FINITE = /"[^"\\]*(?:\\.[^"\\]*)*"?|-?Infinity|NaN/g;
const TEMPLATE_HOLE = /\{\{|\}\}|\{[@$]?(\w+)(?:,-?\d+)?(:[^{}]*)?\}/g;

function parseObject(json: string): Data | undefined {
  try {
    const value = parseJson(json);
    return isData(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Python and .NET write NaN and Infinity bare, which is not JSON. They are kept as text. */
function jsonFields(line: string): Data | undefined {
  if (!/^\s*\{/.test(line)) return undefined;
  const fields = parseObject(line);
  if (fields || !/NaN|Infinity/.test(line)) return fields;
  return parseObject(line.replace(STRING_OR_NOT_FINITE, (text) => (text.startsWith('"') ? text : `"${text}"`)));
}

/** CLEF has a message, or a template with the formatted values in `@r`. It doubles the `@` that starts a user's key. */
function clefFields(line: string): Data | undefined {
  const fields = jsonFields(line);
  if (!fields) return undefined;
  const { '@mt': template, '@r': formatted, '@i': eventId, '@tr': traceId, '@sp': spanId, ...rest } = fields;
  const renderings = Array.isArray(formatted) ? [...formatted] : [];
  const fill = (hole: string, name?: string, format?: string) => {
    if (name === undefined) return hole.charAt(0);
    const value = (format && renderings.shift()) ?? (Object.hasOwn(rest, name) ? rest[name] : hole);
    return typeof value === 'string' ? value : JSON.stringify(value);
  };
  if (typeof template === 'string') rest['@m'] ??= template.replace(TEMPLATE_HOLE, fill);
  const own = Object.entries(rest).map(([key, value]) => [key.replace(/^@@/, '@'), value]);
  return { template, eventId, traceId, spanId, ...Object.fromEntries(own) };
}

function unquote(text: string): string {
  try {
    return JSON.parse(`"${text}"`);
  } catch {
    return text;
  }
}

/** A bare value is a number only if it reads back the same, so that `007` and `1.10` stay as they are. */
function bareValue(text: string): unknown {
  if (text === 'true' || text === 'false') return text === 'true';
  return String(asNumber(text)) === text ? asNumber(text) : text;
}

/** A key without a value is true. A line in which most words are such keys is prose. */
function logfmtFields(line: string): Data | undefined {
  const pairs: [string, unknown][] = [];
  let bareKeys = 0;
  const end = line.trimEnd().length;
  for (LOGFMT_PAIR.lastIndex = 0; LOGFMT_PAIR.lastIndex < end; ) {
    const [, key, quoted, bare] = LOGFMT_PAIR.exec(line) ?? [];
    if (key === undefined) return undefined;
    const isBareKey = (quoted ?? bare) === undefined;
    if (isBareKey && (++bareKeys > pairs.length / 2 || pairs.length === 0)) return undefined;
    pairs.push([key, isBareKey || (quoted === undefined ? bareValue(bare ?? '') : unquote(quoted))]);
  }
  const fields = Object.fromEntries(pairs);
  // A repeated key would lose a value.
  return pairs.length - bareKeys >= 2 && Object.keys(fields).length === pairs.length ? fields : undefined;
}

const FIELD_READERS = { json: jsonFields, clef: clefFields, logfmt: logfmtFields };

/** A key with dots may also be a path. */
export function valueAt(fields: Data, key: string): unknown {
  if (Object.hasOwn(fields, key)) return fields[key];
  const dot = key.indexOf('.');
  const inner = dot < 0 ? undefined : fields[key.slice(0, dot)];
  return isData(inner) ? valueAt(inner, key.slice(dot + 1)) : undefined;
}

export function objectSyntax(
  syntax: keyof typeof FIELD_READERS,
  ownKeys: FormatFile['keys'],
  readLevel: LevelReader,
): LineSyntax {
  const keysOf = (part: keyof typeof USUAL_KEYS) => ownKeys[part] ?? USUAL_KEYS[part].split(' ');
  const [timeKeys, levelKeys, loggerKeys] = [keysOf('time'), keysOf('level'), keysOf('logger')];
  const [messageKeys, detailKeys] = [keysOf('message'), keysOf('detail')];

  return (line) => {
    const fields = FIELD_READERS[syntax](line);
    if (!fields) return undefined;
    const taken = new Set<string>();
    const take = <Value>(keys: string[], read: (value: unknown, key: string) => Value | undefined) => {
      for (const key of keys) {
        const written = valueAt(fields, key);
        const value = written === undefined ? undefined : read(written, key);
        if (value !== undefined || written === null) taken.add(key);
        if (value !== undefined) return value;
      }
      return undefined;
    };
    const text = (value: unknown) => (typeof value === 'string' ? value : undefined);

    const time = take(timeKeys, (value, key) =>
      typeof value === 'string' || typeof value === 'number' ? { key, value } : undefined,
    );
    const message = take(messageKeys, text);
    // In an object that is no log record, "level" may be a character's, and "name" is no logger's.
    const isRecord = message !== undefined || ownKeys.level !== undefined;
    // A number beside a level in words may be a character's too, so it stays a field.
    const level =
      take(levelKeys, (value) => (typeof value === 'string' ? readLevel(value) : undefined)) ??
      (isRecord ? take(levelKeys, readLevel) : undefined);
    const logger = take(loggerKeys, (value, key) =>
      level || ownKeys.logger || /^log/.test(key) ? text(value) : undefined,
    );
    const itself = () => (syntax === 'logfmt' ? line : JSON.stringify(fields)).slice(0, OWN_MESSAGE_LENGTH);
    const [firstLine = '', ...moreLines] = (message ?? itself()).trimEnd().split(/\r?\n/);
    const detail = [...moreLines, take(detailKeys, text)?.replaceAll('\r\n', '\n') ?? []].flat().join('\n');

    const data: ParsedLine['data'] = { level: level ?? DEFAULT_LEVEL, message: firstLine };
    if (logger) data.logger = logger;
    if (detail) data.detail = detail;
    const others = Object.entries(fields).filter(([key, value]) => value !== undefined && !taken.has(key));
    return { time, data: { ...data, ...Object.fromEntries(others.map(([key, value]) => [freeKey(key), value])) } };
  };
}

/** Renames a field that has the name of a part of the record, but is not that part. */
const freeKey = (key: string) =>
  /^(?:level|message|logger|detail)$/.test(key) ? `original${key.charAt(0).toUpperCase()}${key.slice(1)}` : key;
