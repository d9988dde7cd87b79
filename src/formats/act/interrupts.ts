// The line of an interrupted cast does not say who stopped it, and the interrupting action does not say what it stopped
// or whether it worked. An `interrupt` event joins the two, whichever comes first.
import type { EventInput } from '../../events/event.js';
import type { Action, Parties } from '../../events/payloads.js';
import { neutralEvent } from '../neutral-event.js';
import type { ActState } from './act-state.js';
import { type ActionUse, partiesOfUse, type RawEffect } from './action-effects.js';

type Half = ActState['interruptHalves'][number];

/** Interject and Head Graze, then the stuns Shield Bash, Low Blow and Leg Sweep. */
const INTERRUPTING_ACTIONS = new Set(['1D72', '1D7F', '10', '1D74', '1EB7']);
/** The effect has had both numbers. */
const INTERRUPT_EFFECTS = [0x4b, 0x4c];
/** An action takes effect up to this long after its line. */
const ACTION_DELAY_MS = 1500;
/** An action written longer than this after the stop came too late to cause it. */
const SAME_MOMENT_MS = 100;
const MAX_WAITING = 8;

function join(half: Half, state: ActState): EventInput | undefined {
  const waiting = state.interruptHalves.filter(
    ({ timestamp, isAction }) => Math.abs(half.timestamp - timestamp) <= (isAction ? ACTION_DELAY_MS : SAME_MOMENT_MS),
  );
  const other = waiting.find(({ casterId, isAction }) => casterId === half.casterId && isAction !== half.isAction);
  state.interruptHalves = other
    ? waiting.filter(({ casterId }) => casterId !== half.casterId)
    : [...waiting, half].slice(-MAX_WAITING);
  return other && neutralEvent('interrupt', half.timestamp, half.casterId, { ...other.keys, ...half.keys });
}

export function interruptByAction(use: ActionUse, effects: RawEffect[], state: ActState): EventInput | undefined {
  const mayInterrupt =
    INTERRUPTING_ACTIONS.has(use.action.actionId ?? '') ||
    effects.some(({ flags }) => INTERRUPT_EFFECTS.includes(flags & 0xff));
  if (!mayInterrupt || !use.target.id) return undefined;
  return join({ timestamp: use.timestamp, casterId: use.target.id, isAction: true, keys: partiesOfUse(use) }, state);
}

export function interruptOfCast(timestamp: number, cast: Parties & Action, state: ActState): EventInput | undefined {
  if (!cast.sourceId) return undefined;
  const keys = { otherActionId: cast.actionId, otherActionName: cast.actionName };
  return join({ timestamp, casterId: cast.sourceId, isAction: false, keys }, state);
}
