import { AfterlogError } from '../../common/errors.js';
import type { Data } from '../../events/event.js';
import type { Recorder } from '../../recorder/recorder.js';
import type { Tool } from '../tool.js';
import { type Answer, Approvals } from './approvals.js';
import { riskOf } from './capabilities.js';
import { checkToolRules, decide, type PolicyDecision } from './policy.js';

const stopped = ({ name }: Tool) =>
  new AfterlogError('unavailable', `The recorder is stopping, so ${name} was not run. Call again once it is back.`);

/** Decides, for each call by an agent, whether it may go ahead. */
export class Gate {
  readonly approvals = new Approvals();
  readonly #recorder: Recorder;
  /** Tools that the owner allowed until the recorder restarts, each with the rules that were set for it then. */
  readonly #granted = new Map<string, string>();
  readonly #tools: Tool[];
  #isStopping = false;

  constructor(recorder: Recorder, tools: Tool[]) {
    this.#recorder = recorder;
    this.#tools = tools;
    const { configuration } = recorder;
    configuration.addCheck((settings) => checkToolRules(settings, tools));
    configuration.changes.subscribe(() => {
      for (const tool of tools) {
        const { decision } = decide(tool, configuration.settings);
        if (decision !== 'ask' || this.#granted.get(tool.name) !== this.#rulesOf(tool)) this.#granted.delete(tool.name);
        if (decision === 'ask') continue;
        this.approvals.settle((waiting) => waiting.tool === tool.name, decision === 'allow' ? 'always' : 'no');
      }
    });
    recorder.commits.subscribe({
      complete: () => {
        this.#isStopping = true;
        this.approvals.settle(() => true);
      },
    });
  }

  ruling(tool: Tool): PolicyDecision {
    const ruling = decide(tool, this.#recorder.configuration.settings);
    return ruling.decision === 'ask' && this.isGranted(tool) ? { ...ruling, decision: 'allow' } : ruling;
  }

  isGranted({ name }: Tool): boolean {
    return this.#granted.has(name);
  }

  /** Ends the approvals "until restart" of the tools that `which` picks. */
  endGrants(which: (tool: Tool) => boolean): void {
    for (const { name } of this.#tools.filter(which)) this.#granted.delete(name);
  }

  /** Throws if the policy refuses the tool outright. */
  check(tool: Tool): void {
    const { decision, setting } = this.ruling(tool);
    if (decision !== 'off' && decision !== 'deny') return;
    const state = decision === 'off' ? 'disabled' : 'denied';
    throw this.#refusal(tool, setting, `${tool.name} is ${state} by ${setting}, which only the owner can change.`);
  }

  /** Parks the call, and throws unless the owner approves. */
  async approve(tool: Tool, args: Data, signal?: AbortSignal): Promise<void> {
    if (this.#isStopping) throw stopped(tool);
    const { audit, configuration, warn } = this.#recorder;
    const { approvalSeconds } = configuration.settings.permissions;
    const asking = this.approvals.ask({ tool: tool.name, risk: riskOf(tool), args }, approvalSeconds * 1000, signal);
    audit.note('agent', 'asked', tool.name, Object.keys(args).join(', '));
    warn(`An agent asks to run ${tool.name}. Answer within ${approvalSeconds} s with: afterlog approvals`);
    const answer = await asking;
    if (answer === 'no') throw this.#refusal(tool, 'the owner said no', `The owner refused this call of ${tool.name}.`);
    if (answer === undefined && this.#isStopping) throw stopped(tool);
    if (answer === undefined) {
      const remedy = 'Ask them to answer with "afterlog approvals" or in the dashboard, and call again.';
      throw this.#refusal(tool, 'no answer', `${tool.name} needs the owner's approval, and none came. ${remedy}`);
    }
    audit.note('owner', 'approved', tool.name, answer);
  }

  /** For the owner only. */
  answer(id: string, answer: Answer): void {
    const { tool, risk } = this.approvals.get(id);
    const isLasting = answer === 'session' || answer === 'always';
    if (isLasting && risk === 'critical') {
      throw new AfterlogError('invalid_argument', `${tool} discards data, so it always asks: answer once or no.`);
    }
    const asked = this.#tools.find(({ name }) => name === tool);
    if (answer === 'session' && asked) this.#granted.set(tool, this.#rulesOf(asked));
    if (answer === 'always') {
      this.#recorder.configuration.edit(['permissions', 'tools', tool], () => 'allow');
      this.#recorder.audit.note('owner', 'changed', `permissions.tools.${tool}`, 'allow');
    }
    this.approvals.settle((waiting) => (isLasting ? waiting.tool === tool : waiting.id === id), answer);
  }

  #rulesOf({ name, module }: Tool): string {
    const { tools, modules } = this.#recorder.configuration.settings.permissions;
    return JSON.stringify([tools[name], modules[module]]);
  }

  #refusal(tool: Tool, reason: string, message: string): AfterlogError {
    this.#recorder.audit.note('agent', 'refused', tool.name, reason);
    return new AfterlogError('forbidden', message);
  }
}
