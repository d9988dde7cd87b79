import { map, of, tap, timer } from 'rxjs';
import { TestScheduler } from 'rxjs/testing';
import { describe, expect, it, vi } from 'vitest';
import { admit, batch, wakeAt } from '../../src/pipeline/operators.js';
import { validate } from '../../src/pipeline/validate.js';

function marbles(run) {
  const scheduler = new TestScheduler((actual, expected) => expect(actual).toEqual(expected));
  scheduler.run((helpers) => run(helpers, scheduler));
}

const asItem = (bytes) => map((name) => ({ name, bytes }));
const names = map((group) => group.map(({ name }) => name).join(''));

describe('batch', () => {
  it('passes a lone item on at once when the store is ready', () => {
    marbles(({ cold, expectObservable }) => {
      const groups = cold('-a---b|').pipe(
        asItem(1),
        batch(100, () => of(0)),
        names,
      );
      expectObservable(groups).toBe('-a---b|');
    });
  });

  it('gathers what arrives while the store is busy', () => {
    marbles(({ cold, expectObservable }) => {
      const groups = cold('abc-----d-----|').pipe(
        asItem(1),
        batch(100, () => timer(4)),
        names,
      );
      expectObservable(groups).toBe('----x-------d-|', { x: 'abc', d: 'd' });
    });
  });

  it('stops a group at its size, and waits again before the next', () => {
    marbles(({ cold, expectObservable }) => {
      const groups = cold('(abcde)------|').pipe(
        asItem(50),
        batch(100, () => timer(3)),
        names,
      );
      expectObservable(groups).toBe('---x--y--z---|', { x: 'ab', y: 'cd', z: 'e' });
    });
  });

  it('delivers what is queued before it completes', () => {
    marbles(({ cold, expectObservable }) => {
      const groups = cold('ab|').pipe(
        asItem(1),
        batch(100, () => timer(5)),
        names,
      );
      expectObservable(groups).toBe('-----(x|)', { x: 'ab' });
    });
  });
});

describe('admit', () => {
  it('refuses as retryable while too much is unanswered, and admits again once it is answered', () => {
    const refused = [];
    marbles(({ cold, expectObservable }) => {
      const admitted = cold('a-b-c---d|').pipe(
        map((name) => ({
          name,
          bytes: 5000,
          accept() {},
          refuse: (error) => refused.push([name, error.code, error.retryable]),
        })),
        admit(10_000),
        tap((submission) => timer(6).subscribe(() => submission.accept({}))),
        map(({ name }) => name),
      );
      expectObservable(admitted).toBe('a-b-----d|');
    });
    expect(refused).toEqual([['c', 'busy', true]]);
  });
});

describe('wakeAt', () => {
  it('wakes just after the latest deadline, and not for one that was replaced or withdrawn', () => {
    marbles(({ cold, expectObservable }, scheduler) => {
      const deadlines = cold('a-b-------c-n|', { a: 5, b: 7, c: 20, n: Number.POSITIVE_INFINITY });
      expectObservable(deadlines.pipe(wakeAt(scheduler))).toBe('--------x----|', { x: 0 });
    });
  });

  it('wakes again while the same deadline stands', () => {
    marbles(({ cold, expectObservable }, scheduler) => {
      const deadlines = cold('a 1500ms (n|)', { a: 9, n: Number.POSITIVE_INFINITY });
      expectObservable(deadlines.pipe(wakeAt(scheduler))).toBe('10ms x 999ms y 490ms |', { x: 0, y: 1 });
    });
  });
});

describe('validate', () => {
  it('stamps events with their time of receipt, and sets the bad ones aside', () => {
    marbles(({ cold, expectObservable }, scheduler) => {
      const delivery = { batch: { input: 'push', source: 'test', events: [{ type: 'chat' }, 7] }, accept: vi.fn() };
      const operations = cold('---a|', { a: delivery }).pipe(
        validate(() => scheduler.now()),
        map(({ operation }) => [operation.events, operation.problems.count]),
      );
      expectObservable(operations).toBe('---a|', {
        a: [[{ timestamp: 3, source: 'test', kind: 'chat', type: 'chat' }], 1],
      });
    });
  });
});
