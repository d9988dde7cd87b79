import type { PromptArgument } from '@modelcontextprotocol/sdk/types.js';
import type { Tool } from '../../tools/tool.js';
import { canFollow } from './instructions.js';

export interface Prompt {
  name: string;
  title: string;
  description: string;
  arguments: PromptArgument[];
  /** The prompt is listed only if the caller may use this tool. */
  tool: string;
  plan(args: Record<string, string | undefined>): { goal: string; steps: string[] };
}

/** Leaves out the steps that name a tool which is not offered. */
export function textOf({ goal, steps }: ReturnType<Prompt['plan']>, offered: Tool[]): string {
  const possible = steps.filter((step) => canFollow(step, offered));
  return [goal, ...possible.map((step, index) => `${index + 1}. ${step}`)].join('\n');
}

const reviewWipe: Prompt = {
  name: 'review_wipe',
  title: 'Review a wipe',
  description: 'Find what started a wipe, and what to change on the next pull',
  arguments: [{ name: 'encounterId', description: 'Default: the latest wipe' }],
  tool: 'combat_deaths',
  plan: ({ encounterId }) => ({
    goal: encounterId
      ? `Review the wipe that Afterlog recorded with the encounterId ${JSON.stringify(encounterId)}.`
      : 'Review the newest fight whose outcome is wipe in combat_recording_list. If there is none, say so and stop.',
    steps: [
      "Get the order of the enemies' casts from analyze_combat_recording, and note whether the recording is complete.",
      'Read combat_deaths. The first deaths usually cause the rest: for each, find the killing blow and the damage and healing before it.',
      'Use combat_state just before the first death to see HP, statuses and casts.',
      'Use combat_breakdown with metric taken, by ability and then by actor, to tell what hit everyone from what hit a few.',
      'Report the first thing that went wrong and when, what followed, and at most three changes for the next pull. Keep what the log shows apart from what you infer.',
    ],
  }),
};

const findPacket: Prompt = {
  name: 'find_packet',
  title: 'Find the packet behind an action',
  description: 'Compare captures with and without an action to find its opcode and fields',
  arguments: [{ name: 'action', description: 'What you will do in the game, such as "jump"', required: true }],
  tool: 'network_capture_start',
  plan: ({ action }) => ({
    goal: `Find the packet behind this action: ${JSON.stringify(action)}. You cannot act in the game, so tell me when to.`,
    steps: [
      'Record a baseline with network_capture_start while I stay idle. If it warns that no packets arrive, tell me and stop.',
      'Start a second capture, ask me to do the action three times with pauses between, then call network_capture_stop.',
      'Call network_capture_compare with the second capture as sessionId and the baseline as rightSessionId. The candidates are the opcodes that appear once for each action, and not in the baseline.',
      'If the action also left an event, give its id to network_capture_list as nearEventId to see the packets around it.',
      'For each candidate, call network_capture_compare with its opcode to see which offsets vary, test your guesses with network_capture_decode, and look for a name with network_opcode_lookup.',
      'Report the opcode, direction, size and fields, with the evidence for each. Opcodes change between game versions, so name the version if it is known.',
    ],
  }),
};

const testChange: Prompt = {
  name: 'test_change',
  title: 'Test a plugin or a change to it',
  description: 'Mark, act, expect and summarise, to check that a plugin does what it should',
  arguments: [{ name: 'behaviour', description: 'What should happen, such as "/shop opens the window"' }],
  tool: 'events_expect',
  plan: ({ behaviour }) => ({
    goal: `Check with Afterlog that ${behaviour ? `this holds: ${JSON.stringify(behaviour)}` : 'my latest change works'}.`,
    steps: [
      'Find the types and fields to check with recorder_status.',
      'Mark: call events_mark with a new name for this run.',
      'Act: run the program, or tell me what to do in the game.',
      'Expect: call events_expect with that mark and a step for each thing that must happen, in order. Use by to pair a reply with its request, withinMs for deadlines, absent for what must not happen, state for what must hold now, and each to check every request.',
      'Only met is a pass. On pending, call again. On unknown, events may be missing: say why. On failed, read reason and nearestMiss. If a note says that a step was never seen, check its spelling.',
      'Summarise: call events_summarize with the mark, to see errors that no step asked about. After a fix, start again with another mark, and give the earlier one as against.',
    ],
  }),
};

export const PROMPTS = [reviewWipe, findPacket, testChange];
