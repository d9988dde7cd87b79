export const GAME = 'ffxiv';

const NOBODY = 0xe0000000;

/** In the order of their ids, from 1. */
const JOBS = (
  'GLA PGL MRD LNC ARC CNJ THM CRP BSM ARM GSM LTW WVR ALC CUL MIN BTN FSH PLD MNK WAR ' +
  'DRG BRD WHM BLM ACN SMN SCH ROG NIN MCH DRK AST SAM RDM BLU GNB DNC RPR SGE VPR PCT'
).split(' ');

export function hexId(id: number): string {
  return id.toString(16).toUpperCase();
}

/** An actor's id as events hold it. */
export const paddedId = (id: number) => hexId(id).padStart(8, '0');

/** Undefined for the ids that stand for nobody. */
export function actorIdOf(id: number): string | undefined {
  return id === 0 || id === NOBODY ? undefined : paddedId(id);
}

export function isPlayer(actorId: string | undefined): boolean {
  return actorId?.startsWith('1') ?? false;
}

export function describeActor(actorId: string, owner: string | undefined, jobId: number | undefined) {
  // Trust and squadron members belong to a player too, but they have jobs and fight in their own right.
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

/** 0 and 9999 stand for no limit. The sign only marks a status as new. */
export function statusDurationMs(seconds = 0): number | undefined {
  const durationMs = Math.round(Math.abs(seconds) * 1000);
  return durationMs > 0 && durationMs !== 9_999_000 && Number.isFinite(durationMs) ? durationMs : undefined;
}

/** One field holds either a stack count or something else, such as a meal's item. The game stacks no higher than 16. */
export function stacksOf(param = 0): { stacks?: number; param?: number } {
  if (param === 0) return {};
  return param <= 16 ? { stacks: param } : { param };
}
