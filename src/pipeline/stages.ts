import { captureStage } from './captures/capture-stage.js';
import { encounterStage } from './encounters/encounter-stage.js';
import type { StageFactory } from './stage.js';

export const STAGES: StageFactory[] = [encounterStage, captureStage];
