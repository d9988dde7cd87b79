import { combatBreakdown } from './breakdown.js';
import { combatDeaths } from './deaths.js';
import { analyzeRecording, recordingRead } from './reading.js';
import { recordingConfigure, recordingExport, recordingList, recordingStatus } from './recordings.js';
import { combatState } from './state.js';
import { recordingWait } from './wait.js';

export const combatTools = [
  recordingStatus,
  recordingConfigure,
  recordingList,
  recordingRead,
  recordingExport,
  recordingWait,
  analyzeRecording,
  combatBreakdown,
  combatDeaths,
  combatState,
];
