import { crc32 } from 'node:zlib';
import type { Entry, ZipFile } from 'yauzl';
import { AfterlogError, messageOf } from '../../common/errors.js';
import { malformedInput } from '../../formats/format.js';
import type { Bytes } from '../../formats/peek.js';
import { checkInflatedSize } from '../../formats/unwrap.js';

export interface ZipEntry {
  /** With its folders. */
  name: string;
  modifiedAt: number;
  packedBytes: number;
  content(): Bytes;
}

const MAX_ENTRIES = 10_000;
/** Folders, hidden files, and the metadata that macOS adds. */
const IGNORED_NAME = /\/$|(?:^|\/)(?:\.[^./][^/]*$|__MACOSX\/)/;

async function* contentOf(zip: ZipFile, entry: Entry): Bytes {
  if (entry.isEncrypted()) throw malformedInput('It has a password. Unpack it first.');
  let checksum = 0;
  try {
    for await (const piece of await zip.openReadStreamPromise(entry)) {
      checksum = crc32(piece, checksum);
      yield piece;
    }
  } catch (error) {
    throw malformedInput(`It cannot be unpacked: ${messageOf(error)}.`);
  }
  if (checksum !== entry.crc32) throw malformedInput('It fails its checksum, so events read from it may be wrong.');
}

/** Gives `use` the files of a zip, oldest first. */
export async function withZipEntries<Result>(path: string, use: (entries: ZipEntry[]) => Promise<Result>) {
  const damaged = (error: unknown) => {
    throw malformedInput(`The zip file is cut short or damaged: ${messageOf(error)}`);
  };
  const { openPromise } = await import('yauzl');
  const zip = await openPromise(path, { autoClose: false }).catch(damaged);
  try {
    if (zip.entryCount > MAX_ENTRIES) {
      throw new AfterlogError('limit_exceeded', `The zip file holds over ${MAX_ENTRIES} files. Unpack it first.`);
    }
    const entries: ZipEntry[] = [];
    let unpackedBytes = 0;
    const list = async () => {
      for await (const entry of zip.eachEntry()) {
        if (IGNORED_NAME.test(entry.fileName)) continue;
        unpackedBytes += entry.uncompressedSize;
        const modifiedAt = Math.max(0, entry.getLastModDate().getTime());
        entries.push({
          name: entry.fileName,
          modifiedAt,
          packedBytes: entry.compressedSize,
          content: () => contentOf(zip, entry),
        });
      }
    };
    await list().catch(damaged);
    checkInflatedSize(zip.fileSize, unpackedBytes);
    return await use(entries.sort((a, b) => a.modifiedAt - b.modifiedAt));
  } finally {
    zip.close();
  }
}
