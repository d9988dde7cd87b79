import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { z } from 'zod';

export interface WindowsNode {
  program: string;
  version: string;
  licenceFile: string;
}

/** On an older Node, the prebuilt SQLite module crashes the process as it loads. */
const OLDEST_MAJOR = 22;
/** The header of a Windows program for x64. Its offset is stored at 0x3c. */
const X64_HEADER = 'PE\0\0\x64\x86';

const condaRecord = z.object({ extracted_package_dir: z.string() });

/** Read from the program's version resource, because it may not run on this system. */
function versionOf(program: string): string {
  const bytes = readFileSync(program);
  const headerAt = bytes.length > 0x40 ? bytes.readUInt32LE(0x3c) : 0;
  const isX64 = bytes.toString('latin1', headerAt, headerAt + X64_HEADER.length) === X64_HEADER;
  const resourceAt = bytes.lastIndexOf('ProductVersion\0', undefined, 'utf16le');
  const version = /\d+\.\d+\.\d+/.exec(bytes.toString('utf16le', resourceAt, resourceAt + 64))?.[0];
  if (!isX64 || !version) throw new Error(`${program} is not Node for Windows on x64.`);
  return version;
}

/** Node's own zip has its licence beside the program. Conda leaves it in the package cache. */
function licenceIn(folder: string): string {
  const records = join(folder, 'conda-meta');
  const cached = (existsSync(records) ? readdirSync(records) : [])
    .filter((name) => name.startsWith('nodejs-'))
    .map((name) => condaRecord.parse(JSON.parse(readFileSync(join(records, name), 'utf8'))))
    .map((record) => join(record.extracted_package_dir, 'info', 'licenses', 'LICENSE'));
  const licence = [join(folder, 'LICENSE'), ...cached].find((path) => existsSync(path));
  if (!licence) throw new Error(`Node's licence must go with it: put its LICENSE file in ${folder}.`);
  return licence;
}

/** `path` is node.exe or its folder. */
export function windowsNodeAt(path: string): WindowsNode {
  const program = /\.exe$/i.test(path) ? path : join(path, 'node.exe');
  if (!existsSync(program)) throw new Error(`${program} does not exist.`);
  const version = versionOf(program);
  if (Number.parseInt(version, 10) < OLDEST_MAJOR) {
    throw new Error(`${program} is Node ${version}, and the zip needs ${OLDEST_MAJOR} or later.`);
  }
  return { program, version, licenceFile: licenceIn(dirname(program)) };
}
