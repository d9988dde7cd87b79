export { AfterlogError, type ErrorCode } from '../common/errors.js';
export type { SettingsInput } from '../config/settings.js';
export type { Ack } from '../events/commit/batch.js';
export type { EventInput, Kind, RecordedEvent } from '../events/event.js';
export { type Filter, select } from '../query/filter.js';
export { type PushOptions, Recorder, type RecorderOptions } from './recorder.js';
export type { ImportOptions, ImportReport, SurveyReport } from './sources/importer.js';
