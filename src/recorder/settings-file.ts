import { existsSync, mkdirSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { AfterlogError, codeOf, messageOf } from '../events/errors.js';
import { type Data, isData } from '../events/event.js';

/** The parser quotes the text around a fault, which may be a token, so the line's number takes its place. */
function faultIn(text: string, error: unknown): string {
  const excerpt = /"(.*)"/s.exec(messageOf(error))?.[1];
  if (excerpt === undefined) return messageOf(error);
  const middle = text.indexOf(excerpt) + excerpt.length / 2;
  return `there is something unexpected near line ${text.slice(0, middle).split('\n').length}`;
}

export function readSettingsFile(path: string, mustExist: boolean): Data {
  const invalid = (reason: string) => new AfterlogError('invalid_config', `${path} ${reason}.`);
  let text: string;
  try {
    text = new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    if (codeOf(error) === 'ENOENT' && !mustExist) return {};
    if (codeOf(error) === 'ENOENT') throw invalid('does not exist: check --config');
    if (error instanceof TypeError) throw invalid('is not UTF-8 text: save it in that encoding');
    throw invalid(`cannot be read: ${messageOf(error)}`);
  }
  let content: unknown;
  try {
    content = JSON.parse(text.trim() || '{}');
  } catch (error) {
    throw invalid(`is not valid JSON, which has no comments and needs each backslash doubled: ${faultIn(text, error)}`);
  }
  if (!isData(content)) throw invalid('must hold a JSON object');
  return content;
}

function replaceFile(target: string, text: string): void {
  const partial = `${target}.${process.pid}.part`;
  mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
  try {
    writeFileSync(partial, text, { mode: 0o600 });
    renameSync(partial, target);
  } finally {
    // Windows refuses the rename while another program has the file open, and the copy may hold tokens.
    rmSync(partial, { force: true });
  }
}

/** Replaces the file in one step. If it is a link, the link stays. */
export function writeSettingsFile(path: string, content: unknown): void {
  try {
    replaceFile(existsSync(path) ? realpathSync(path) : path, `${JSON.stringify(content, null, 2)}\n`);
  } catch (error) {
    throw new AfterlogError('storage_failed', `Cannot save ${path}: ${messageOf(error)}.`);
  }
}
