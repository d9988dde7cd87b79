export type { Ack } from '../events/batch.js';
export { AfterlogError, type ErrorCode } from '../events/errors.js';
export type { EventInput, Kind, RecordedEvent } from '../events/event.js';
export { Connection, type ConnectionOptions } from './connection.js';
export { Consumer, type EventPage, type FollowOptions } from './consumer.js';
export { Producer, type ProducerOptions, type Totals } from './producer.js';
