import type { LineFormat, StreamFormat } from './format.js';
import { ndjson } from './ndjson/ndjson.js';

export const LINE_FORMATS: LineFormat[] = [ndjson];

export const STREAM_FORMATS: StreamFormat[] = [];
