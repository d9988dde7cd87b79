import { space } from './commit.js';
import { type Filter, type Selection, select } from './filter.js';
import { type Hiding, restrict } from './hiding.js';

/** Which events to delete. What is hidden from the caller stays, or the count would give it away. */
export interface Erasure {
  filter: Filter;
  hiding: Hiding;
}

/** Deletions that are promised but not finished, each with the head of the log when it was asked for. */
export const ERASURES = space<Erasure & { throughId: number }>('erasure');

export const erasedBy = ({ filter, hiding }: Erasure): Selection => restrict(select(filter), () => hiding);
