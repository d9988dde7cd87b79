import { normalised } from '../common/text.js';
import { stateNamespace } from '../events/commit/commit.js';
import type { PrivacyRule } from '../events/privacy.js';
import { patternOf, textTest } from './comparisons.js';
import { type Condition, isPattern } from './conditions.js';
import { compileFilter, type Filter, type MarkedIds, parseFilter, type Selection } from './filter.js';
import { dataPath } from './paths.js';

/** Adds the privacy rule as the first condition. It is read at each use, because it can change during a wait. */
export function withoutHidden({ parsed }: Selection, currentRule: () => PrivacyRule): Selection {
  const visible: Condition = {
    op: 'visible',
    get rule() {
      return currentRule();
    },
  };
  return compileFilter({ ...parsed, conditions: [visible, ...parsed.conditions] });
}

/** Which events to delete. Events hidden from the caller are kept, since the deleted count would reveal them. */
export interface Deletion {
  filter: Filter;
  hiding: PrivacyRule;
  /** Where the filter's mark lay when the deletion was asked for. */
  markedIds?: MarkedIds;
}

/** Deletions that are journalled but not finished. `throughId` was the log's last id when each was requested. */
export const PENDING_DELETIONS = stateNamespace<Deletion & { throughId: number }>('erasure');

export const deletedBy = ({ filter, hiding, markedIds }: Deletion): Selection =>
  compileFilter({ ...parseFilter(filter, [{ op: 'visible', rule: hiding }]), markedIds });

/** Like `deletedBy`, for apply, which must not read a clock or fail. A pattern counts as matching any long text. */
export function mayBeDeletedBy(deletion: Deletion): Selection {
  const { parsed } = deletedBy(deletion);
  const conditions = parsed.conditions.map((condition): Condition => {
    if (!isPattern(condition)) return condition;
    const [{ read }, { mayMatch }] = [dataPath(condition.path), patternOf(condition)];
    const accepts = textTest((text) => mayMatch(normalised(text)));
    return { holds: (event) => read(event) !== undefined && accepts(read(event)) };
  });
  return compileFilter({ ...parsed, conditions });
}
