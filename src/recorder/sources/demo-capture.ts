import { createReadStream } from 'node:fs';
import { packagePath } from '../../common/package.js';
import type { Recorder } from '../recorder.js';

/** Imports the walkthrough's made-up sailing game: traffic with a framing to discover, and events to look for in it. */
export async function importDemoCapture({ importer }: Recorder): Promise<void> {
  for (const name of ['regatta.pcap', 'regatta.ndjson'])
    await importer.import(createReadStream(packagePath(`docs/examples/${name}`)), { name });
}
