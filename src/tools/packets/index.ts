import { captureCompare } from './capture-compare.js';
import { captureStart, captureStop } from './capture-control.js';
import { captureDecode } from './capture-decode.js';
import { captureList } from './capture-list.js';
import { captureParse } from './capture-parse.js';
import { captureRead } from './capture-read.js';
import { captureStatus } from './capture-status.js';
import { opcodeLookup, opcodeRefresh } from './opcode-tools.js';
import { packetSchema } from './packet-schema.js';

export const packetTools = [
  captureStatus,
  captureStart,
  captureStop,
  captureList,
  captureRead,
  captureDecode,
  captureCompare,
  captureParse,
  packetSchema,
  opcodeLookup,
  opcodeRefresh,
];
