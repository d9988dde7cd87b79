// Converts OverlayPlugin's messages to equivalent ACT log lines, so that the ACT decoder handles both.
import { z } from 'zod';
import { hexId } from '../../formats/act/ffxiv.js';

/** A line's type, then its fields from index 2. */
export type LineFields = [type: number, ...fields: (string | number)[]];

const id = z.int().nonnegative();
const field = z.string().transform((text) => text.replaceAll('|', ' '));
const number = z.number().catch(0);

const member = z.object({ id: z.string().regex(/^[0-9a-f]{1,8}$/i), inParty: z.boolean().default(true) });

const zone = z.object({ zoneID: id, zoneName: field.catch('') });
const player = z.object({ charID: id, charName: field });
const partyIds = z
  .object({ party: z.array(member) })
  .transform(({ party }) => party.filter(({ inParty }) => inParty).map(({ id }) => id));
const combat = z.object({ inACTCombat: z.boolean().catch(false), inGameCombat: z.boolean() });

/** State messages, by type. OverlayPlugin sends the latest of each to every new subscriber. */
export const STATES = new Map<unknown, z.ZodType<LineFields>>([
  ['ChangeZone', zone.transform((it): LineFields => [1, hexId(it.zoneID), it.zoneName])],
  ['ChangePrimaryPlayer', player.transform((it): LineFields => [2, hexId(it.charID), it.charName])],
  ['PartyChanged', partyIds.transform((ids): LineFields => [11, ids.length, ...ids])],
  ['InCombat', combat.transform((it): LineFields => [260, Number(it.inACTCombat), Number(it.inGameCombat), 0, 1])],
]);

export const combatantSchema = z
  .object({
    ID: id,
    Name: field.catch(''),
    WorldName: field.catch(''),
    ...{ Job: number, Level: number, OwnerID: number, BNpcID: number, CurrentHP: number, MaxHP: number },
  })
  .transform((it): LineFields => {
    const identity = [hexId(it.ID), it.Name, hexId(it.Job), hexId(it.Level), hexId(it.OwnerID), '', it.WorldName];
    // The remaining resource and position fields are blank, but the decoder needs their count to pick the layout.
    return [3, ...identity, '', it.BNpcID, it.CurrentHP, it.MaxHP, ...Array<string>(9).fill('')];
  });

/** A zone, player, party or combat line's value, normalised for comparison. Undefined for other lines. */
export function stateOf(line: string): [type: string, value: string] | undefined {
  const type = /^0*(1|2|11|260)\|/.exec(line)?.[1];
  if (!type) return undefined;
  const [, , first = '', ...rest] = line.toUpperCase().split('|');
  if (type === '260') return [type, rest[0] ?? ''];
  if (type !== '11') return [type, first.replace(/^0+/, '')];
  // A solo player is a party of one in a message, but a party of zero in a log line.
  return [type, Number(first) > 1 ? rest.slice(0, Number(first)).sort().join() : ''];
}
