// What the dashboard reads of a fight beside the tools. An agent has no use for these.
import { z } from 'zod';
import { REPLAY_EVENTS, replayOf } from '../../combat/analysis/replay.js';
import type { Fights } from '../../recorder/fights/fights.js';
import { listFights } from '../combat/fight-list.js';
import { describe, describeCopies } from '../combat/recordings.js';
import { action } from './action.js';

/** A row as `combat_recording_list` gives it, for any stored recording: also one that the list folds into another. */
function describeFight(fights: Fights, id: string) {
  const stored = fights.get(id);
  const isAsked = (copy: { id: string }) => copy.id === stored.summary.id;
  const all = listFights(fights.list(), {}).fights;
  const place = all.findIndex(({ primary, others }) => [primary, ...others].some(isAsked));
  const listed = all[place];
  const copies = listed ? [listed.primary, ...listed.others] : [];
  return {
    ...describe(stored),
    /** In the list of all fights, newest first. */
    place,
    pull: listed?.pull?.number,
    alsoRecordedBy: describeCopies(copies.filter((copy) => !isAsked(copy))),
  };
}

export const FIGHT_ACTIONS = {
  fight: action({ id: z.string() }, ({ id }, { recorder }) => describeFight(recorder.forOwner.encounters, id)),
  replay: action({ id: z.string() }, async ({ id }, { recorder }) => {
    const { encounters } = recorder.forOwner;
    return { actors: replayOf(await encounters.load(encounters.get(id).summary, REPLAY_EVENTS)) };
  }),
};
