import { recorderStatus } from './recorder-status.js';

export const recorderTools = [recorderStatus];
