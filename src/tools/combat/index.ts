import type { Tool } from '../tool.js';

export const combatTools: Tool[] = [];
