export type { Ack } from '../events/batch.js';
export { AfterlogError, type ErrorCode } from '../events/errors.js';
export type { EventInput, Kind, RecordedEvent } from '../events/event.js';
export { type Filter, select } from '../events/filter.js';
export type { ImportOptions, ImportReport } from './importer.js';
export { type PushOptions, Recorder, type RecorderOptions } from './recorder.js';
export type { SettingsInput } from './settings.js';
