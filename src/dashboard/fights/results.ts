import type { describe } from '../../tools/combat/recordings.js';
import { useTool } from '../queries.js';

export type Fight = ReturnType<typeof describe>;

export interface Slice {
  fromMs?: number;
  toMs?: number;
}

export interface Figures {
  id: string;
  name?: string;
  job?: string;
  total: number;
  perSecond?: number;
  percent?: number;
  hits?: number;
  max?: number;
  critPercent?: number;
  overhealPercent?: number;
  uptimePercent?: number;
  series?: number[];
  rows?: Figures[];
}

export type Breakdown = Figures & { rows: Figures[]; basis: string; unattributed: number };

export const METRICS = { damage: 'Damage', healing: 'Healing', taken: 'Taken' };

export const nameOf = ({ id, name }: { id: string; name?: string }) => name || (id === 'none' ? 'Unknown' : id);
export const titleOf = (fight: Fight) => fight.name ?? 'Unnamed fight';

/** A running fight is asked about again and again. */
export const refreshMs = (fight: Fight) => (fight.endedAt === undefined ? 3000 : undefined);

export const useBreakdown = (fight: Fight, args: object) =>
  useTool<Breakdown>('combat_breakdown', { encounterIds: [fight.id], ...args }, refreshMs(fight));
