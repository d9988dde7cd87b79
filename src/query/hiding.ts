import { stateNamespace } from '../events/commit/commit.js';
import { CHANNEL_FIELDS, hides, hidesType, type PrivacyRule } from '../events/privacy.js';
import { type Filter, type Selection, select } from './filter.js';

/** Takes hidden events out before the filter sees them. `hiding` is asked anew each time, as a parked wait outlives a change. */
export function withoutHidden(selection: Selection, hiding: () => PrivacyRule): Selection {
  return {
    ...selection,
    fields: selection.fields && [...selection.fields, ...CHANNEL_FIELDS],
    admits: (stream) => !hidesType(hiding(), stream) && selection.admits(stream),
    matches: (event) => !hides(hiding(), event) && selection.matches(event),
  };
}

/** Which events to delete. What is hidden from the caller stays, or the count would give it away. */
export interface Deletion {
  filter: Filter;
  hiding: PrivacyRule;
}

/** Deletions that are promised but not finished, each with the head of the log when it was asked for. */
export const PENDING_DELETIONS = stateNamespace<Deletion & { throughId: number }>('erasure');

export const deletedBy = ({ filter, hiding }: Deletion): Selection => withoutHidden(select(filter), () => hiding);
