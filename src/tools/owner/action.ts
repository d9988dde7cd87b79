import { z } from 'zod';
import { parseRequest } from '../../common/schemas.js';
import type { Recorder } from '../../recorder/recorder.js';
import type { Toolbox } from '../toolbox.js';

export interface ActionContext {
  recorder: Recorder;
  toolbox: Toolbox;
}

/** An owner action that checks its arguments against `shape`. */
export function action<Shape extends z.ZodRawShape, Result extends object>(
  shape: Shape,
  run: (args: z.output<z.ZodObject<Shape>>, context: ActionContext) => Result | Promise<Result>,
) {
  return async (args: z.input<z.ZodObject<Shape>>, context: ActionContext) =>
    run(parseRequest(z.strictObject(shape), args), context);
}
