export { AfterlogError, type ErrorCode } from '../common/errors.js';
export type { Ack } from '../events/commit/batch.js';
export type { EventInput, Kind, RecordedEvent } from '../events/event.js';
export { Connection, type ConnectionOptions } from './connection.js';
export { Consumer, type EventPage, type FollowOptions } from './consumer.js';
export type { ExpectOptions, ExpectResult } from './expect.js';
export { Producer, type ProducerOptions, type Totals } from './producer.js';
