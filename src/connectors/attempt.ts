import { ZodError } from 'zod';
import { messageOf } from '../events/errors.js';
import { faultsOf } from '../events/faults.js';
import type { Session } from './connector.js';

/** Runs a step that a source's data can make throw. A failure is counted, and gives nothing. */
export type Attempt = <Result>(what: string, step: () => Result[]) => Result[];

const faultOf = (error: unknown) => (error instanceof ZodError ? faultsOf(error, 1) : messageOf(error));

export function attemptIn({ skip }: Pick<Session, 'skip'>): Attempt {
  return (what, step) => {
    try {
      return step();
    } catch (error) {
      // The parser's message would quote the text, which may be private.
      skip(`${what} was skipped: ${error instanceof SyntaxError ? 'it is not JSON' : faultOf(error)}.`);
      return [];
    }
  };
}
