import { stateNamespace } from '../commit/commit.js';

/** DalamudMCP's collector switches, and the event type that each member turns on. */
export const SWITCHES = {
  playerStats: {
    hp: ['hp_change'],
    mp: ['mp_change'],
    gp: ['gp_change'],
    job: ['job_change'],
    position: ['player_move'],
  },
  targetStats: { hp: ['target_hp_change'], type: [], targetChange: ['target_change'] },
  objectTypes: { enemy: ['nearby_enemy'] },
  combatEvents: { damage: ['combat_damage'], startEnd: ['combat_start', 'combat_end'] },
  systemEvents: { duty: ['duty_update'], fate: ['fate_update'] },
} satisfies Record<string, Record<string, string[]>>;

export type Switch = keyof typeof SWITCHES;

/** What is collected. A switch that is absent has all of its members on. */
export type CollectionSettings = { throttleMs: number } & { [name in Switch]?: string[] };

export const DEFAULT_COLLECTION: CollectionSettings = { throttleMs: 500 };
export const COLLECTION = stateNamespace<CollectionSettings>('collection');

const isSwitch = (name: string): name is Switch => Object.hasOwn(SWITCHES, name);
export const SWITCH_NAMES = Object.keys(SWITCHES).filter(isSwitch);

/** The types that the settings turn off, each with the switch that does it. */
export function switchedOffTypes(settings: CollectionSettings): Map<string, Switch> {
  const off = new Map<string, Switch>();
  for (const name of SWITCH_NAMES) {
    for (const [member, types] of Object.entries<string[]>(SWITCHES[name])) {
      if (settings[name]?.includes(member) === false) for (const type of types) off.set(type, name);
    }
  }
  return off;
}
