export const KINDS = ['chat', 'combat', 'state', 'packet', 'log', 'telemetry', 'data', 'recorder'] as const;
export type Kind = (typeof KINDS)[number];

/** A JSON object. A key whose value is `undefined` is stored as absent. */
export type Data = Record<string, unknown>;

/** What a producer or a decoder hands in. */
export interface EventInput {
  type: string;
  /** Unix ms or ISO 8601. Defaults to the time of receipt. */
  timestamp?: number | string;
  source?: string;
  kind?: Kind;
  subject?: string | null;
  data?: Data | null;
}

/** A validated event, before apply gives it an id. */
export interface NewEvent {
  /** Validation leaves this key undefined, so that apply can fill it in instead of copying the event. */
  id?: number;
  timestamp: number;
  source: string;
  kind: Kind;
  type: string;
  subject?: string | null;
  data?: Data | null;
  imported?: true;
}

export interface RecordedEvent extends NewEvent {
  id: number;
}

export function isData(value: unknown): value is Data {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Only the type is checked here; the pipeline validates the rest, as it does for every producer. */
export function hasType(value: unknown): value is EventInput {
  return isData(value) && typeof value.type === 'string';
}

export function isKind(value: unknown): value is Kind {
  return KINDS.some((kind) => kind === value);
}

/** Wraps a foreign payload so that it can be an event's `data`. */
export function asData(payload: unknown): Data {
  return isData(payload) ? payload : { value: payload };
}
