import type { EventInput } from '../../events/event.js';
import { partiesOf } from '../../events/payloads.js';
import { CURRENT_RULES, effectEvents, type RawEffect } from '../act/action-effects.js';
import { actorIdOf, describeActor, hexId, stacksOf, statusDurationMs } from '../act/ffxiv.js';
import { logEvent, neutralEvent } from '../neutral-event.js';
import { actionSchema, castSchema, type Row, type RowEffect, snapshotSchema, statusSchema } from './document-schema.js';

/** Effects are decoded from their raw bytes, because the row's `critical` reads the wrong byte for heals. */
function pack({ effectType, param0, param1, param2, param3, param4, value }: RowEffect): RawEffect {
  return {
    flags: effectType | (param0 << 8) | (param1 << 16) | (param2 << 24),
    value: param3 | (param4 << 8) | (value << 16),
  };
}

/** Decodes one fight's rows, in order. A row of the wrong shape throws a `ZodError`. */
export class RowDecoder {
  readonly #actors = new Map<string, { ownerId?: string; dead?: boolean }>();
  /** The source of each active status, remembered because a removal row does not name it. */
  readonly #statusSources = new Map<string, string | undefined>();

  decode(row: Row): EventInput[] {
    switch (row.type) {
      case 'action_effect':
        return this.#action(row);
      case 'actor_snapshot':
        return this.#snapshot(row);
      case 'cast_start_observed':
      case 'cast_end_observed':
        return [this.#cast(row)];
      case 'status_observed':
      case 'status_removed_observed':
        return [this.#status(row)];
      default:
        return [logEvent('dalamud_row', row.timestamp, undefined, row)];
    }
  }

  #action(row: Row): EventInput[] {
    const { sourceId, ownerId = 0, actionId, actionName, globalSequence, targets, ...timing } = actionSchema.parse(row);
    const id = actorIdOf(sourceId);
    const known = this.#actors.get(id ?? '');
    const use = {
      timestamp: row.timestamp,
      source: { id, ownerId: known ? known.ownerId : actorIdOf(ownerId) },
      action: { actionId: hexId(actionId), actionName },
      sequence: globalSequence === undefined ? undefined : hexId(globalSequence),
    };
    const targetIds = targets.flatMap((target) => actorIdOf(target.targetId) ?? []);
    const cast = neutralEvent('cast', row.timestamp, id, {
      ...partiesOf(use.source, { id: targetIds[0] }, use.action),
      sequence: use.sequence,
      targetCount: targets.length,
      targetIds: targetIds.length > 1 ? targetIds : undefined,
      globalSequence,
      ...timing,
    });
    const effects = targets.flatMap(({ targetId, effects }) =>
      effectEvents({ ...use, target: { id: actorIdOf(targetId) } }, effects.map(pack), CURRENT_RULES),
    );
    return [cast, ...effects];
  }

  #snapshot(row: Row): EventInput[] {
    const { sourceId, ownerId = 0, hp, dead, jobId } = snapshotSchema.parse(row);
    const actorId = actorIdOf(sourceId);
    if (!actorId) return [logEvent('dalamud_row', row.timestamp, undefined, row)];
    const actor = describeActor(actorId, actorIdOf(ownerId), jobId);
    // An actor that is already dead in its first snapshot did not die in this fight.
    const died = dead === true && this.#actors.get(actorId)?.dead === false;
    this.#actors.set(actorId, { ownerId: actor.ownerId, dead });
    const update = neutralEvent('actor', row.timestamp, actorId, { ...actor, hp, dead });
    return died ? [update, neutralEvent('death', row.timestamp, actorId, { targetId: actorId })] : [update];
  }

  #cast(row: Row): EventInput {
    const { sourceId, actionId, targetId = 0, totalCastTime } = castSchema.parse(row);
    const durationMs = totalCastTime && Math.round(totalCastTime * 1000);
    const data = {
      sourceId: actorIdOf(sourceId),
      targetId: actorIdOf(targetId),
      actionId: hexId(actionId),
      durationMs,
    };
    // The plugin samples the cast bar, so it cannot tell a completed cast from a cancelled one.
    return row.type === 'cast_start_observed'
      ? neutralEvent('cast_start', row.timestamp, data.sourceId, data)
      : neutralEvent('cast_stop', row.timestamp, data.sourceId, { ...data, reason: 'ended' });
  }

  #status(row: Row): EventInput {
    const { targetId, statusId, sourceId = 0, param, remainingTime } = statusSchema.parse(row);
    const status = { targetId: actorIdOf(targetId), statusId: hexId(statusId) };
    const key = `${targetId} ${statusId}`;
    const isGain = row.type === 'status_observed';
    if (isGain) this.#statusSources.set(key, actorIdOf(sourceId));
    const data = { sourceId: this.#statusSources.get(key), ...status };
    if (!isGain) return neutralEvent('status_loss', row.timestamp, status.targetId, data);
    const gain = { ...data, durationMs: statusDurationMs(remainingTime), ...stacksOf(param) };
    return neutralEvent('status_gain', row.timestamp, status.targetId, gain);
  }
}
