import { setTimeout } from 'node:timers/promises';
import { codeOf } from '../common/errors.js';
import { type ConfigurationOptions, dataDirectoryOf } from '../config/configuration.js';
import { Recorder } from '../recorder/recorder.js';
import { type ArgumentsOf, type OwnerAction, type ResultOf, runOwnerAction } from '../tools/owner-actions.js';
import { Toolbox } from '../tools/toolbox.js';
import { inform } from './output.js';
import { reachRecorder } from './remote.js';

/** What a command can do with a data directory, whether it holds the directory or a running recorder does. */
export interface RecorderAccess {
  isRemote: boolean;
  /** `Result` is the caller's word for the tool's JSON. */
  call<Result>(tool: string, args: unknown, signal?: AbortSignal): Promise<Result>;
  import: Recorder['importer']['import'];
  exportArchive: Recorder['exportArchive'];
  owner<Name extends OwnerAction>(action: Name, args: ArgumentsOf<Name>): Promise<ResultOf<Name>>;
}

/** Another command may hold the directory for a moment, or a recorder may be starting. */
const LOCK_PATIENCE_MS = 5000;
const LOCK_RETRY_MS = 50;

const asOverTheWire = (result: object) => JSON.parse(JSON.stringify(result));

function direct(recorder: Recorder): RecorderAccess {
  const toolbox = new Toolbox(recorder);
  return {
    isRemote: false,
    call: (tool, args, signal) => toolbox.call('owner', tool, args, { signal }).then(asOverTheWire),
    import: (bytes, options) => recorder.importer.import(bytes, options),
    exportArchive: (request) => recorder.exportArchive(request),
    owner: (action, args) => runOwnerAction(action, args, { recorder, toolbox }).then(asOverTheWire),
  };
}

/** Opens the directory, or reaches the recorder that holds it. Throws `locked` if neither comes about. */
export async function openOrReach(place: ConfigurationOptions): Promise<Recorder | RecorderAccess> {
  const dataDirectory = dataDirectoryOf(place);
  for (const giveUpAt = performance.now() + LOCK_PATIENCE_MS; ; await setTimeout(LOCK_RETRY_MS)) {
    try {
      return await Recorder.open({ ...place, warn: inform });
    } catch (error) {
      if (codeOf(error) !== 'locked' || performance.now() > giveUpAt) throw error;
    }
    const remote = await reachRecorder(dataDirectory);
    if (remote) return remote;
  }
}

export async function withAccess<Result>(
  place: ConfigurationOptions,
  work: (access: RecorderAccess) => Promise<Result>,
) {
  const opened = await openOrReach(place);
  try {
    return await work(opened instanceof Recorder ? direct(opened) : opened);
  } finally {
    if (opened instanceof Recorder) await opened.close();
  }
}
