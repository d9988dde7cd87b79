import type { StageFactory } from '../stage.js';

export const captureStage: StageFactory = () => ({
  event() {},
  endInput() {},
  command() {},
  save() {},
  deadline: () => Number.POSITIVE_INFINITY,
});
