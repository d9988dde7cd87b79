import { getOrCreate } from '../../common/collections.js';

export const GAME = 'ffxiv';

const NO_ACTOR_ID = 0xe0000000;

/** Job abbreviations in order of job id, starting at 1. */
const JOBS = (
  'GLA PGL MRD LNC ARC CNJ THM CRP BSM ARM GSM LTW WVR ALC CUL MIN BTN FSH PLD MNK WAR ' +
  'DRG BRD WHM BLM ACN SMN SCH ROG NIN MCH DRK AST SAM RDM BLU GNB DNC RPR SGE VPR PCT'
).split(' ');

const HEX_IDS_KEPT = 4096;
/** The same few ids fill a log, and strings that are shared are quicker to compare and look up. */
const hexIds = new Map<number | bigint, string>();

export function hexId(id: number | bigint): string {
  if (hexIds.size > HEX_IDS_KEPT) hexIds.clear();
  return getOrCreate(hexIds, id, () => id.toString(16).toUpperCase());
}

/** Formats an actor id as events store it: eight hex digits. */
export const paddedId = (id: number | bigint) => hexId(id).padStart(8, '0');

/** Returns undefined for the placeholder ids that mean no actor. */
export function actorIdOf(id: number | bigint): string | undefined {
  return id === 0 || id === NO_ACTOR_ID ? undefined : paddedId(id);
}

export function isPlayer(actorId: string | undefined): boolean {
  return actorId?.startsWith('1') ?? false;
}

export function describeActor(actorId: string, owner: string | undefined, jobId: number | undefined) {
  // Trust and squadron members also have a player as owner, but they have jobs and do not count as pets.
  const ownerId = jobId ? undefined : owner;
  const role = isPlayer(actorId) ? 'player' : isPlayer(ownerId) ? 'pet' : 'npc';
  return {
    actorId,
    role,
    ownerId,
    hostile: role === 'npc' && isPlayer(owner) ? false : undefined,
    job: jobId ? JOBS[jobId - 1] : undefined,
    jobId: jobId || undefined,
  } as const;
}

/** Durations of 0 and 9999 mean unlimited. A negative sign only marks the status as new. */
export function statusDurationMs(seconds = 0): number | undefined {
  const durationMs = Math.round(Math.abs(seconds) * 1000);
  return durationMs > 0 && durationMs !== 9_999_000 && Number.isFinite(durationMs) ? durationMs : undefined;
}

/** A status parameter is a stack count if it is at most 16, and otherwise another value such as a meal's item id. */
export function stacksOf(param = 0): { stacks?: number; param?: number } {
  if (param === 0) return {};
  return param <= 16 ? { stacks: param } : { param };
}
