import type { Action, Parties } from './payloads.js';

type Party = { id?: string; name?: string };

/** Who did what to whom, as the combat payloads say it. */
export function partiesOf(source: Party & { ownerId?: string }, target: Party, action: Action = {}): Parties & Action {
  return {
    sourceId: source.id,
    sourceName: source.name,
    ownerId: source.ownerId,
    targetId: target.id,
    targetName: target.name,
    actionId: action.actionId,
    actionName: action.actionName,
  };
}
