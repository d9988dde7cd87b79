import { analyzeRecording } from './combat/analyze.js';
import { recordingConfigure, recordingStatus } from './combat/archiving.js';
import { combatBreakdown } from './combat/breakdown.js';
import { combatDeaths } from './combat/deaths.js';
import { recordingExport } from './combat/export.js';
import { combatProgress } from './combat/progress.js';
import { recordingRead } from './combat/read.js';
import { recordingList } from './combat/recordings.js';
import { combatState } from './combat/state.js';
import { recordingWait } from './combat/wait.js';
import { configureEventCollection, getEventConfig } from './events/collection.js';
import { eventsExpect } from './events/events-expect.js';
import { eventsMark } from './events/events-mark.js';
import { eventsStats } from './events/events-stats.js';
import { eventsSummarize } from './events/events-summarize.js';
import { eventsWait } from './events/events-wait.js';
import { getChatLog } from './events/get-chat-log.js';
import { getDalamudLog } from './events/get-dalamud-log.js';
import { getState } from './events/get-state.js';
import { queryEvents } from './events/query-events.js';
import { eventsSubscribe, eventsUnsubscribe } from './events/subscribe.js';
import { captureCompare } from './packets/capture-compare.js';
import { captureStart, captureStop } from './packets/capture-control.js';
import { captureDecode } from './packets/capture-decode.js';
import { captureDiscover } from './packets/capture-discover.js';
import { captureList } from './packets/capture-list.js';
import { captureParse } from './packets/capture-parse.js';
import { captureRead } from './packets/capture-read.js';
import { captureStatus } from './packets/capture-status.js';
import { opcodeLookup, opcodeRefresh } from './packets/opcode-tools.js';
import { packetSchema } from './packets/packet-schema.js';
import { protocolSave } from './packets/protocol-save.js';
import { pluginDataPoll, pluginDataSubscribe, pluginDataUnsubscribe } from './push/plugin-data.js';
import { queryPushData } from './push/query-push-data.js';
import { archiveImport } from './recorder/archive-import.js';
import { eventsDelete } from './recorder/events-delete.js';
import { recorderStatus } from './recorder/recorder-status.js';
import { querySql } from './sql/query-sql.js';
import type { Tool } from './tool.js';

const CATALOG = [
  eventsWait,
  eventsExpect,
  eventsMark,
  queryEvents,
  eventsStats,
  eventsSummarize,
  querySql,
  eventsSubscribe,
  eventsUnsubscribe,
  getState,
  getChatLog,
  getDalamudLog,
  getEventConfig,
  configureEventCollection,

  queryPushData,
  pluginDataSubscribe,
  pluginDataPoll,
  pluginDataUnsubscribe,

  recordingStatus,
  recordingConfigure,
  recordingList,
  recordingRead,
  recordingExport,
  recordingWait,
  analyzeRecording,
  combatProgress,
  combatBreakdown,
  combatDeaths,
  combatState,

  captureStatus,
  captureStart,
  captureStop,
  captureList,
  captureDiscover,
  protocolSave,
  captureRead,
  captureDecode,
  captureCompare,
  captureParse,
  packetSchema,
  opcodeLookup,
  opcodeRefresh,

  recorderStatus,
  archiveImport,
  eventsDelete,
];

/** Every tool, in the order that agents are shown them. */
export const TOOLS: Tool[] = CATALOG;

type Listed = (typeof CATALOG)[number];
export type ToolName = Listed['name'];
/** What a tool returns, as its handler declares it. */
export type ToolResult<Name extends ToolName> =
  Extract<Listed, { name: Name }> extends Tool<Name, infer Result> ? Result : never;
