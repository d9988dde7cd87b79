import { pluginDataPoll, pluginDataSubscribe, pluginDataUnsubscribe } from './plugin-data.js';
import { queryPushData } from './query-push-data.js';

export const pushTools = [queryPushData, pluginDataSubscribe, pluginDataPoll, pluginDataUnsubscribe];
