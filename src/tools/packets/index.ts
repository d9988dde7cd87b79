import type { Tool } from '../tool.js';

export const packetTools: Tool[] = [];
