import type { StageFactory } from './stage.js';

export const STAGES: StageFactory[] = [];
