// The game-neutral `data` of each known type: what decoders write. Any producer may push these types with keys
// missing or mistyped, so readers check what they use. Actor, action and status ids are strings.

import type { Level } from './levels.js';

/** Who did something to whom. A side that the game does not name is absent. */
export type Parties = {
  sourceId?: string;
  sourceName?: string;
  /** The owner of a source that is a pet. */
  ownerId?: string;
  targetId?: string;
  targetName?: string;
  /** On a hit, heal or death, for a game that sends no `actor` events. */
  sourceRole?: 'player' | 'npc';
  targetRole?: 'player' | 'npc';
};

export type Action = { actionId?: string; actionName?: string };

/** A place on the ground, in the game's own units and axes. */
export type Position = { x: number; y: number };

/** Where an event's subject stood: the target of a hit or heal, the source of a cast, or the actor. */
type Placed = Partial<Position>;

type Effect = Parties &
  Action &
  Placed & {
    /** Includes overkill or overheal; excludes what shields absorbed. */
    amount: number;
    critical: boolean;
    periodic: boolean;
    /** A tick that sums the effects of several actors. It must not be credited to the source, if one is named. */
    unattributed?: true;
    /** The status that ticked, where the game names no action. */
    statusId?: string;
    absorbed?: number;
    hpBefore?: number;
    hpAfter?: number;
    maxHp?: number;
    /** The HP values are percentages. `amount` is not. */
    hpInPercent?: true;
    /** Links the effects of one use of an action with the `hp` event that shows their result. */
    sequence?: string;
    /** FFXIV's limit break, which the party earns together. */
    limitBreak?: true;
  };

type Status = Parties & { statusId: string; statusName?: string; stacks?: number; param?: number; debuff?: boolean };

/** The other keys of DalamudMCP's action row. Every event made from a DalamudMCP row also has `rowId` and `prePull`. */
type ActionRow = {
  targetIds?: string[];
  actionType?: number;
  globalSequence?: number;
  sourceSequence?: number;
  /** In seconds. */
  animationLock?: number;
};

type Text = {
  channel: string;
  message: string;
  /** The game's own number for the kind of line. */
  code?: string;
  /** The text as written, if more than glyphs was cleaned from it. */
  original?: string;
};

/** Keys on the `combat_start` and `combat_end` of a fight that another recorder has already delimited. */
type ImportedFightKeys = { encounterId?: string; rowId?: number };

export type Outcome = 'kill' | 'wipe' | 'unknown';

export interface Payloads {
  /** An `outgoing` tell names its recipient as the sender. */
  chat: Text & { sender: string; world?: string; outgoing?: true };
  battle_text: Text;
  log: { level: Level; logger?: string; message: string; detail?: string };

  damage: Effect & {
    directHit?: boolean;
    overkill?: number;
    blocked?: true;
    parried?: true;
    environmental?: true;
    /** It kills whatever the target's HP. The games give it no amount, so `amount` is 0. */
    instantKill?: true;
    /** The target took it in place of the source, who is an ally and no attacker. */
    redirected?: true;
    /** Where the source stood, if the game tells that instead of the target's place. */
    sourceX?: number;
    sourceY?: number;
  };
  heal: Effect & { overheal?: number };
  /** `absorbed` is the amount of a hit that shields took whole. */
  miss: Parties & Action & { reason: string; absorbed?: number };
  /** A shield took damage: the source and action are the shield's. The hit's own `absorbed` is the same damage again. */
  absorb: Parties &
    Action & {
      amount: number;
      attackerId?: string;
      attackerName?: string;
      attackActionId?: string;
      attackActionName?: string;
    };
  cast_start: Parties & Action & Placed & { durationMs?: number };
  cast_stop: Parties & Action & { reason?: string; durationMs?: number };
  /** One use of an action, however many targets it hit. */
  cast: Parties &
    Action &
    Placed & { sequence?: string; targetCount?: number; autoAttack?: true; limitBreak?: true } & ActionRow;
  /**
   * The source's action stopped the target's cast of the other action, which has a `cast_stop` of its own. WoW's
   * `wow_spell_interrupt` repeats it, as `wow_spell_dispel` and `wow_spell_stolen` repeat a `dispel`: count those only in a
   * fight that has none of these.
   */
  interrupt: Parties & Action & { otherActionId?: string; otherActionName?: string };
  /** The source's action removed or stole a status from the target, which has a `status_loss` of its own. */
  dispel: Parties & Action & { statusId: string; statusName?: string; debuff?: boolean };
  /** Also a refresh. Without `durationMs` the status lasts until its `status_loss`. */
  status_gain: Status & { durationMs?: number };
  status_loss: Status;
  /** The victim is the target. */
  death: Parties;
  /** A separate type, so that counting `death` events gives real deaths only. */
  feigned_death: Parties;
  /** Announces or updates an actor. */
  actor: Placed & {
    actorId: string;
    name?: string;
    role?: 'player' | 'pet' | 'npc';
    ownerId?: string;
    hostile?: boolean;
    /** In an arena, players with the same number are allies. */
    team?: number;
    job?: string;
    jobId?: number;
    level?: number;
    hp?: number;
    maxHp?: number;
    dead?: boolean;
    world?: string;
    /** Shared by all NPCs of one kind. */
    npcId?: number;
    /** The player whose client wrote the log. */
    local?: true;
  };
  actor_removed: { actorId: string; name?: string };
  hp: Placed & {
    actorId: string;
    name?: string;
    hp: number;
    maxHp?: number;
    hpInPercent?: true;
    shieldPercent?: number;
    sequence?: string;
  };
  targetable: { actorId: string; name?: string; targetable: boolean };
  /**
   * The game's own signal that a fight began. `mark` says how reliable it is: a `flag` may clear in mid-fight, while an
   * `encounter`, `arena`, `key` or `tracker` lasts until its `combat_end`.
   */
  combat_start: {
    mark?: Mark;
    name?: string;
    game?: string;
    /** The zone's id, where the mark states it. */
    territoryId?: number;
    bossId?: number;
    difficulty?: number;
    groupSize?: number;
  } & ImportedFightKeys & { partialStart?: boolean; jobId?: number; capture?: Record<string, unknown> };
  combat_end: { mark?: Mark; name?: string; outcome?: Outcome } & ImportedFightKeys & {
      reason?: string;
      droppedEvents?: number;
      invalidRows?: number;
    };

  /** A change of zone. `to` is the zone's id. In an `arena`, a fight is a match between teams even if no mark says so. */
  map_change: { from?: number; to: number; name?: string; game?: string; arena?: true };
  party_change: { memberIds: string[] };

  /** Events that a source could not deliver. `from` and `to` are Unix ms. */
  gap: { reason: string; from?: number; to?: number; missed?: number };
}

/** `duty` only ever ends a fight: it is a victory or a wipe declared by the game. */
export type Mark = 'flag' | 'duty' | 'encounter' | 'arena' | 'key' | 'tracker';

type Party = { id?: string; name?: string };

/** Builds the source, target and action keys that combat payloads share. */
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
