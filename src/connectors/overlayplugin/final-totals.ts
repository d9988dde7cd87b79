import { z } from 'zod';

const figures = z.record(z.string(), z.unknown());

/** One frame of running totals. */
export const combatDataSchema = z.object({
  isActive: z.union([z.boolean(), z.stringbool()]),
  Encounter: figures,
  Combatant: z.record(z.string(), figures),
});
export type CombatData = z.output<typeof combatDataSchema>;

/**
 * Frames carry no fight id, so a new fight is detected by its totals dropping. A shorter duration in a fight's last
 * frame does not count, because ACT may revise it at the end.
 */
function startsOver(before: CombatData, after: CombatData): boolean {
  const fell = (key: string) => Number(after.Encounter[key] || Number.NaN) < Number(before.Encounter[key]);
  const hasJustEnded = before.isActive && !after.isActive;
  return fell('damage') || (fell('DURATION') && !hasJustEnded);
}

const identityOf = ({ Encounter }: CombatData) =>
  JSON.stringify([Encounter.title, Encounter.DURATION, Encounter.damage]).slice(0, 200);

/** Picks each fight's last frame, once. OverlayPlugin repeats that frame after the fight and on each reconnection. */
export class FinalTotals {
  #previous: CombatData | undefined;

  /** `recorded` identifies the last fight's totals, and is undefined during a fight. It is saved with the position. */
  constructor(public recorded: string | undefined) {}

  take(frame: CombatData): CombatData[] {
    const previous = this.#previous;
    const identity = identityOf(frame);
    const isAnotherFight = previous ? startsOver(previous, frame) : identity !== this.recorded;
    const isFinal = !frame.isActive && (this.recorded === undefined || isAnotherFight);
    this.#previous = frame;
    this.recorded = frame.isActive ? undefined : identity;
    // A fight gets no inactive frame if the next fight starts within a second.
    const cutShort = previous?.isActive && isAnotherFight ? [previous] : [];
    return [...cutShort, ...(isFinal ? [frame] : [])].filter(({ Combatant }) => Object.keys(Combatant).length > 0);
  }
}
