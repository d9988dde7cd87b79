import { existsSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { AfterlogError, codeOf, messageOf } from '../common/errors.js';
import { replaceFileSync } from '../common/files.js';
import { utf8Text } from '../common/text.js';
import { type Data, isData } from '../events/event.js';

const JSON_RULES = 'has no comments, has no comma before a closing bracket and needs each backslash doubled';

/** JSON.parse gives a position or an excerpt. An excerpt may contain a token, so only the line number is reported. */
function lineOfError(text: string, error: unknown): number {
  const message = messageOf(error);
  const excerpt = /"(.*)"/s.exec(message)?.[1];
  const position =
    excerpt === undefined
      ? Number(/position (\d+)/.exec(message)?.[1] ?? text.trimEnd().length)
      : text.indexOf(excerpt) + excerpt.length / 2;
  return text.slice(0, position).split('\n').length;
}

/** Returns undefined if there is no such file. */
export function readSettingsFile(path: string): Data | undefined {
  const invalid = (reason: string) => new AfterlogError('invalid_config', `${path} ${reason}.`);
  let text: string | undefined;
  try {
    text = utf8Text(readFileSync(path));
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw invalid(`cannot be read: ${messageOf(error)}`);
  }
  if (text === undefined) throw invalid('is not UTF-8 text: save it in that encoding');
  // A crash or a full disk leaves such a file. The defaults would lift the token and delete what longer limits kept.
  if (!text.replaceAll('\0', '').trim()) throw invalid('is empty: restore it, or save {} in it for the defaults');
  let content: unknown;
  try {
    content = JSON.parse(text);
  } catch (error) {
    throw invalid(`is not valid JSON, which ${JSON_RULES}: look near line ${lineOfError(text, error)}`);
  }
  if (!isData(content)) throw invalid('must hold a JSON object');
  return content;
}

/** Replaces the file atomically. If it is a symbolic link, its target is replaced. */
export function writeSettingsFile(path: string, content: unknown): void {
  try {
    const target = existsSync(path) ? realpathSync(path) : path;
    const text = `${JSON.stringify(content, null, 2)}\n`;
    mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
    replaceFileSync(target, (partial) => writeFileSync(partial, text, { mode: 0o600, flush: true }));
  } catch (error) {
    throw new AfterlogError('storage_failed', `Cannot save ${path}: ${messageOf(error)}.`);
  }
}
