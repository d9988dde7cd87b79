import type { StageFactory } from '../stage.js';

export const encounterStage: StageFactory = () => ({
  event() {},
  endInput() {},
  command() {},
  save() {},
  deadline: () => Number.POSITIVE_INFINITY,
});
