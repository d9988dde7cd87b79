import { distinctUntilChanged, map, type Observable, skip } from 'rxjs';
import { AfterlogError, quote } from '../events/errors.js';
import type { Recorder } from '../recorder/recorder.js';
import { isMutating } from './capabilities.js';
import { TOOLS } from './catalog.js';
import type { CallContext, Tool } from './tool.js';

/** The owner is whoever can read the data directory; everyone else is an agent. */
export type Caller = 'owner' | 'agent';

/** The one way in to the tools, whatever carried the call. */
export class Toolbox {
  readonly #recorder: Recorder;

  constructor(recorder: Recorder) {
    this.#recorder = recorder;
  }

  /** Emits when the policy changes which tools agents are offered. */
  get listChanges(): Observable<unknown> {
    const names = () =>
      this.list('agent')
        .map(({ name }) => name)
        .join();
    return this.#recorder.configuration.changes.pipe(map(names), distinctUntilChanged(), skip(1));
  }

  list(caller: Caller): Tool[] {
    const mayMutate = caller === 'owner' || this.#recorder.configuration.settings.allowMutatingTools;
    return TOOLS.filter((tool) => mayMutate || !isMutating(tool));
  }

  async call(caller: Caller, name: string, args: unknown, context: CallContext = {}): Promise<object> {
    const listed = this.list(caller);
    const tool = listed.find((candidate) => candidate.name === name);
    if (tool) return tool.run(args, this.#recorder, context);
    if (TOOLS.some((candidate) => candidate.name === name)) {
      throw new AfterlogError('forbidden', `${name} is disabled. The owner can set allowMutatingTools to turn it on.`);
    }
    const names = listed.map((candidate) => candidate.name).join(', ');
    throw new AfterlogError('unknown_tool', `There is no tool ${quote(name)}. The tools are ${names}.`);
  }
}
