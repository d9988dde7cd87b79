// The decoders behind the server's OTLP and CloudEvents routes.
export { fromCloudEvent } from '../formats/cloudevents/cloud-event.js';
export type { CounterDeltas, Encoding } from '../formats/otlp/otlp.js';

/** Loaded by the first request, so that a recorder that gets none never holds the protobuf library. */
export const loadOtlp = () => import('../formats/otlp/otlp.js');
