import { act } from './act/act.js';
import type { LineFormat, StreamFormat } from './format.js';
import { ndjson } from './ndjson/ndjson.js';

export const LINE_FORMATS: LineFormat[] = [act, ndjson];

export const STREAM_FORMATS: StreamFormat[] = [];
