import { act } from './act/act.js';
import { dalamudArchive } from './dalamud/dalamud-archive.js';
import { fightExport } from './fight-export/fight-export.js';
import type { LineFormat, StreamFormat } from './format.js';
import { ndjson } from './ndjson/ndjson.js';
import { otlpFile } from './otlp/otlp-file.js';
import { PACKET_FORMATS } from './packets/packet-formats.js';
import { wow } from './wow/wow.js';

export const LINE_FORMATS: LineFormat[] = [act, wow, ndjson, otlpFile];

export const STREAM_FORMATS: StreamFormat[] = [...PACKET_FORMATS, fightExport, dalamudArchive];
