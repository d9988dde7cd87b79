import { distinctUntilChanged, map, type Observable, skip } from 'rxjs';
import { AfterlogError, quote } from '../common/errors.js';
import { LIMITS } from '../common/limits.js';
import type { Facets } from '../recorder/facets.js';
import type { Recorder } from '../recorder/recorder.js';
import { TOOLS } from './catalog.js';
import { riskOf } from './permissions/capabilities.js';
import { Gate } from './permissions/gate.js';
import { MAX_NOTE_BYTES } from './results/empty-result.js';
import { suspectsIn, withMisreadNote } from './results/misread-filter.js';
import type { CallContext, Tool } from './tool.js';

/** The owner is whoever can read the data directory; everyone else is an agent. */
export type Caller = 'owner' | 'agent';

/** The entry point for every tool call, over any transport. */
export class Toolbox {
  readonly gate: Gate;
  readonly #recorder: Recorder;

  constructor(recorder: Recorder) {
    this.#recorder = recorder;
    this.gate = new Gate(recorder, TOOLS);
  }

  /** Emits when the policy changes which tools agents are offered. */
  get listChanges(): Observable<unknown> {
    const names = () => this.list('agent').map(({ name }) => name);
    return this.#recorder.configuration.changes.pipe(map(names), map(String), distinctUntilChanged(), skip(1));
  }

  list(caller: Caller): Tool[] {
    return TOOLS.filter((tool) => caller === 'owner' || this.gate.ruling(tool).decision !== 'off');
  }

  async call(caller: Caller, name: string, args: unknown, context: CallContext = {}): Promise<object> {
    const tool = TOOLS.find((candidate) => candidate.name === name);
    if (!tool) {
      const names = this.list(caller).map((candidate) => candidate.name);
      throw new AfterlogError('unknown_tool', `There is no tool ${quote(name)}. The tools are ${names.join(', ')}.`);
    }
    const startedAt = performance.now();
    let outcome = 'ok';
    try {
      return await this.#run(caller, tool, args, context, startedAt);
    } catch (error) {
      outcome = AfterlogError.from(error).code;
      throw error;
    } finally {
      if (this.#recorder.configuration.settings.requestLog) {
        const durationMs = Math.round(performance.now() - startedAt);
        this.#recorder.warn(JSON.stringify({ at: new Date(), caller, tool: name, outcome, durationMs }));
      }
    }
  }

  async #run(caller: Caller, tool: Tool, given: unknown, context: CallContext, startedAt: number): Promise<object> {
    const isGated = caller === 'agent';
    if (isGated) this.gate.check(tool);
    const { args, onlyReads, run } = tool.prepare(given);
    const { audit, configuration } = this.#recorder;
    const isChange = riskOf(tool) !== 'none' && !onlyReads;
    if (isChange && configuration.problem) throw configuration.problem;
    // So that a call sees what any other node of a cluster has already acknowledged.
    await this.#recorder.log.catchUp();
    if (isGated && this.gate.ruling(tool).decision === 'ask') {
      await this.gate.approve(tool, args, context.signal);
      // Time spent waiting for approval counts towards the client's timeout.
      const leftMs = Math.max(0, Math.floor(LIMITS.waitMs - (performance.now() - startedAt)));
      if (typeof args.timeoutMs === 'number') args.timeoutMs = Math.min(args.timeoutMs, leftMs);
    }
    const [facets, suspects] = [this.#facetsFor(caller, tool), suspectsIn(args)];
    // Leave room for the note that a suspect may get.
    if (suspects.length > 0 && typeof args.maxBytes === 'number') args.maxBytes -= MAX_NOTE_BYTES;
    const answer = await run(facets, context).catch((error) => {
      // It may have changed something before it failed.
      if (isChange) audit.note(caller, 'failed', tool.name, AfterlogError.from(error).code);
      throw error;
    });
    if (isChange) audit.note(caller, 'changed', tool.name);
    const result = await withMisreadNote(facets.log, suspects, answer, context.signal);
    // Check again: the tool may have been denied while this call was waiting.
    if (isGated && riskOf(tool) === 'none') this.gate.check(tool);
    return result;
  }

  #facetsFor(caller: Caller, { name, module }: Tool): Facets {
    const { configuration, forOwner, forAgents, forExemptTools } = this.#recorder;
    if (caller === 'owner') return forOwner;
    return (configuration.settings.permissions.tools[name] && forExemptTools.get(module)) ?? forAgents;
  }
}
