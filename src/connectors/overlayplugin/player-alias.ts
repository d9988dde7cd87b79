import type { Data } from '../../events/event.js';

const DEFAULT_ALIAS = 'YOU';
const LIMIT_BREAK = 'Limit Break';
/** A pet that is not merged into its owner is listed as `Pet (Owner)`. */
const PET = /^(.* \()(.*)\)$/;

/**
 * The name that the totals give the local player. ACT and IINACT let users change it from `YOU` and never report it, so
 * it is then the one combatant with a job whose name no actor has.
 */
function aliasIn(combatants: Record<string, Data>, playerName: string, isActor: (name: string) => boolean) {
  if (Object.hasOwn(combatants, DEFAULT_ALIAS)) return DEFAULT_ALIAS;
  if (Object.hasOwn(combatants, playerName)) return undefined;
  const strangers = Object.entries(combatants).filter(
    ([name, { Job }]) => Job !== '' && Job !== LIMIT_BREAK && name !== LIMIT_BREAK && !PET.test(name) && !isActor(name),
  );
  return strangers.length === 1 ? strangers[0]?.[0] : undefined;
}

/** Lists the combatants, with the local player under their real name. A guess keeps the given name as `listedAs`. */
export function withRealName(
  combatants: Record<string, Data>,
  playerName: string | undefined,
  isActor: (name: string) => boolean,
): Data[] {
  const alias = playerName && aliasIn(combatants, playerName, isActor);
  return Object.entries(combatants).map(([name, figures]) => {
    const [, pet, owner = name] = PET.exec(name) ?? [];
    if (owner !== alias) return { ...figures, name };
    const listedAs = alias === DEFAULT_ALIAS ? undefined : name;
    return { ...figures, name: pet ? `${pet}${playerName})` : playerName, listedAs };
  });
}
