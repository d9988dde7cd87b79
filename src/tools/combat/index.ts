import { analyzeRecording } from './analyze.js';
import { recordingConfigure, recordingStatus } from './archiving.js';
import { combatBreakdown } from './breakdown.js';
import { combatDeaths } from './deaths.js';
import { recordingExport } from './export.js';
import { recordingRead } from './read.js';
import { recordingList } from './recordings.js';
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
