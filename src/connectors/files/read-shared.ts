import { posix } from 'node:path';
import { sumOf } from '../../common/collections.js';
import { AfterlogError, codeOf, messageOf } from '../../common/errors.js';
import { STREAM_FORMATS } from '../../formats/formats.js';
import { type Bytes, peek } from '../../formats/peek.js';
import type { Intake } from '../connector.js';
import { type FileReport, PartialRead, PROBLEMS_SHOWN, type ReadOptions, readWhole } from './read-whole.js';
import { Spool } from './spool.js';
import { withZipEntries, type ZipEntry } from './zip-entries.js';

export interface SharedReport extends FileReport {
  /** For a zip: the last few files that were read. */
  files?: ({ name: string } & Pick<FileReport, 'format' | 'source' | 'events'>)[];
}

const ZIP_MAGIC = 'PK\x03\x04';
/** Enough for the name of a zip's first file. */
const ZIP_HEAD_BYTES = 64;
/** People zip whole folders. Among other files, only these are read if their content shows no particular format. */
const LOG_NAME = /\.(?:log|txt|out|err|jsonl|ndjson)\b/i;
/** Faults of one file, which must not stop the others from being read. */
const FILE_FAULTS = ['unknown_format', 'malformed_input', 'limit_exceeded'];

function firstFew(remarks: string[]): string[] {
  const more = remarks.length - PROBLEMS_SHOWN;
  return more > 0 ? [...remarks.slice(0, PROBLEMS_SHOWN), `And ${more} more like these.`] : remarks;
}

function readEntry(entry: ZipEntry, isAlone: boolean, request: ReadOptions, intake: Intake): Promise<FileReport> {
  const fileName = posix.basename(entry.name);
  const ownRequest: ReadOptions = {
    ...request,
    options: { ...request.options, fileName, modifiedAt: entry.modifiedAt },
    packedBytes: entry.packedBytes,
    source: (earlier) => request.source(earlier, entry.name),
    onDetected(format, usual) {
      if (format.isFallback && !isAlone && !LOG_NAME.test(fileName)) {
        throw new AfterlogError('unknown_format', 'Neither its name nor its content is that of a log.');
      }
      request.onDetected?.(format, usual);
    },
  };
  return readWhole(entry.content(), ownRequest, intake);
}

async function readZip(entries: ZipEntry[], request: ReadOptions, intake: Intake): Promise<SharedReport> {
  const read: (FileReport & { name: string })[] = [];
  const [strays, faults]: [string[], string[]] = [[], []];
  let hasWholeLog = false;
  for (const entry of entries) {
    try {
      read.push({ name: entry.name, ...(await readEntry(entry, entries.length === 1, request, intake)) });
      hasWholeLog = true;
    } catch (error) {
      if (!FILE_FAULTS.includes(codeOf(error) ?? '')) throw error;
      if (error instanceof PartialRead) read.push({ name: entry.name, ...error.kept });
      if (codeOf(error) === 'unknown_format') strays.push(`${entry.name} was left out. ${messageOf(error)}`);
      else faults.push(`${entry.name}: ${messageOf(error)}`);
    }
  }
  if (!hasWholeLog) {
    const reasons = [...faults, ...strays].slice(0, 3).join(' ');
    throw new AfterlogError(
      faults[0] ? 'malformed_input' : 'unknown_format',
      `The zip file holds no whole log. ${reasons}`,
    );
  }
  const named = (key: 'problems' | 'notes') => read.flatMap((file) => file[key].map((text) => `${file.name}: ${text}`));
  const formats = new Set(read.map(({ format }) => format));
  return {
    format: formats.size === 1 ? [...formats].join() : 'zip',
    source: read.length === 1 ? read[0]?.source : undefined,
    events: sumOf(read, ({ events }) => events),
    skipped: sumOf(read, ({ skipped }) => skipped) + faults.length,
    problems: [...faults, ...named('problems')].slice(0, PROBLEMS_SHOWN),
    notes: [...firstFew(strays), ...firstFew(named('notes'))],
    archiveIds: read.flatMap(({ archiveIds }) => archiveIds),
    files: read.slice(-PROBLEMS_SHOWN).map(({ name, format, source, events }) => ({ name, format, source, events })),
  };
}

async function readFileOrZip(input: Bytes, request: ReadOptions, intake: Intake): Promise<SharedReport> {
  const mayBeZip = (head: Buffer) => ZIP_MAGIC.startsWith(head.toString('latin1', 0, ZIP_MAGIC.length));
  const { head, bytes } = await peek(input, (head) => head.length >= ZIP_HEAD_BYTES || !mayBeZip(head));
  // A Chronofoil capture is a zip too.
  const isZip =
    head.length >= ZIP_HEAD_BYTES && mayBeZip(head) && !STREAM_FORMATS.some((format) => format.recognises(head));
  if (!isZip) return readWhole(bytes, request, intake);
  // A zip lists its files at its end.
  const spool = new Spool(bytes);
  try {
    return await withZipEntries(await spool.toFile(), (entries) => readZip(entries, request, intake));
  } finally {
    await spool.dispose();
  }
}

/** Reads a file that someone hands over: like `readWhole`, but it may be a zip of several. */
export async function readShared(input: Bytes, request: ReadOptions, intake: Intake): Promise<SharedReport> {
  const pieces = input[Symbol.asyncIterator]();
  try {
    const report = await readFileOrZip({ [Symbol.asyncIterator]: () => pieces }, request, intake);
    return { ...report, notes: [...report.notes, ...firstFew(request.formats?.problems ?? [])] };
  } finally {
    await pieces.return?.();
  }
}
