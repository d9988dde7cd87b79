import { combatTools } from './combat/index.js';
import { eventTools } from './events/index.js';
import { packetTools } from './packets/index.js';
import { pushTools } from './push/index.js';
import { recorderTools } from './recorder/index.js';
import type { Tool } from './tool.js';

export const TOOLS: Tool[] = [...eventTools, ...pushTools, ...combatTools, ...packetTools, ...recorderTools];
