import { configureEventCollection, getEventConfig } from './collection.js';
import { eventsStats } from './events-stats.js';
import { eventsWait } from './events-wait.js';
import { getChatLog } from './get-chat-log.js';
import { getDalamudLog } from './get-dalamud-log.js';
import { getState } from './get-state.js';
import { queryEvents } from './query-events.js';
import { eventsSubscribe, eventsUnsubscribe } from './subscribe.js';

export const eventTools = [
  eventsWait,
  queryEvents,
  eventsStats,
  eventsSubscribe,
  eventsUnsubscribe,
  getState,
  getChatLog,
  getDalamudLog,
  getEventConfig,
  configureEventCollection,
];
