import { captureCompare } from './capture-compare.js';
import { captureStart, captureStatus, captureStop } from './capture-control.js';
import { captureDecode } from './capture-decode.js';
import { captureList } from './capture-list.js';
import { captureRead } from './capture-read.js';
import { captureParse, packetSchema } from './layout-tools.js';
import { opcodeLookup, opcodeRefresh } from './opcode-tools.js';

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
