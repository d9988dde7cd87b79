import type { Recorder } from '../recorder/recorder.js';
import { runOwnerAction } from '../tools/owner-actions.js';
import { Toolbox } from '../tools/toolbox.js';
import type { RecorderAccess } from './access.js';

/** A result passes through JSON, so that a command sees the same value as from a running recorder. */
const throughJson = (result: object) => JSON.parse(JSON.stringify(result));

/** Access to a recorder that this process has opened. */
export function localAccess(recorder: Recorder): RecorderAccess {
  const toolbox = new Toolbox(recorder);
  return {
    isRemote: false,
    call: (tool: string, args: unknown, signal?: AbortSignal) =>
      toolbox.call('owner', tool, args, { signal }).then(throughJson),
    import: (bytes, options, signal) => recorder.importer.import(bytes, options, signal),
    survey: (bytes, options, signal) => recorder.importer.survey(bytes, options, signal),
    exportArchive: (request) => recorder.exportArchive(request),
    owner: (action, args) => runOwnerAction(action, args, { recorder, toolbox }).then(throughJson),
  };
}
