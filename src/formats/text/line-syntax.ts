import type { Pattern } from '../../common/pattern.js';
import type { Data } from '../../events/event.js';
import { type Level, parseLevel } from '../../events/levels.js';
import type { FieldTypes } from './field-types.js';
import type { FormatFile } from './format-file.js';

/** The first line of a record, taken apart. */
export interface ParsedLine {
  /** The time as written, and the key under which to keep it if it cannot be read. */
  time?: { key: string; value: string | number };
  /** The `data` of its `log` event. */
  data: Data & { level: Level; message: string; detail?: string };
}

/** Returns undefined for a line that does not start a record. */
export type LineSyntax = (line: string) => ParsedLine | undefined;

export type LevelReader = (written: unknown) => Level | undefined;

export const DEFAULT_LEVEL = 'information';

export function levelReader(spellings: FormatFile['levels']): LevelReader {
  const own = new Map(Object.entries(spellings).map(([spelling, level]) => [spelling.toLowerCase(), level]));
  return own.size === 0
    ? parseLevel
    : (written) => own.get(String(written).trim().toLowerCase()) ?? parseLevel(written);
}

/** Without a `message` group, the whole line is the message. */
export function patternSyntax(patterns: Pattern[], readLevel: LevelReader, types: FieldTypes): LineSyntax {
  const layouts = patterns.map((pattern) => ({
    pattern,
    otherGroups: pattern.groupNames.filter((name) => !['time', 'level', 'message'].includes(name)),
    hasMessage: pattern.groupNames.includes('message'),
  }));
  return (line) => {
    for (const { pattern, otherGroups, hasMessage } of layouts) {
      const match = pattern.exec(line);
      if (!match) continue;
      const { time, level: written, message = hasMessage ? '' : line } = match.groups ?? {};
      const level = written ? readLevel(written) : DEFAULT_LEVEL;
      const data: ParsedLine['data'] = { level: level ?? DEFAULT_LEVEL, message: message.trimEnd() };
      if (!level) data.originalLevel = written;
      types.copyGroups(otherGroups, match, data);
      return { time: time ? { key: 'time', value: time } : undefined, data };
    }
    return undefined;
  };
}
