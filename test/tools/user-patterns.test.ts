import fc from 'fast-check';
import { expect, it } from 'vitest';
import { compilePattern } from '../../src/common/pattern.js';

it('matches what JavaScript does, with counted repeats and in any case', () => {
  const atom = fc.constantFrom('a', 'É', '.', '\\w', '[^a-c]', '[-B]', '(?:a|bc)', '(b)', '\\.');
  const repeat = fc.constantFrom('', '', '?', '*', '+?', '{2}', '{1,3}', '{0,2}?', '{2,}');
  const source = fc.array(fc.tuple(atom, repeat), { minLength: 1, maxLength: 4 }).map((parts) => parts.flat().join(''));
  const text = fc.string({ unit: fc.constantFrom(...'aAbBcéÉ-.\n'), maxLength: 8 });
  const agrees = (pattern, subject, ignoreCase) => {
    expect(compilePattern(pattern, { ignoreCase }).exec(subject)).toEqual(
      new RegExp(pattern, ignoreCase ? 'is' : 's').exec(subject),
    );
  };
  fc.assert(fc.property(source, text, fc.boolean(), agrees), { seed: 1, numRuns: 300 });
});

it('names its groups, in either syntax', () => {
  const pattern = compilePattern('(?i)^(?P<level>[a-z]{1,40}): (?<message>.*)');
  expect(pattern.groupNames).toEqual(['level', 'message']);
  expect(pattern.exec('WARN: slow').groups).toEqual({ level: 'WARN', message: 'slow' });
});

it('finishes on patterns that backtrack without end', () => {
  for (const source of ['(a+)+$', '(?i)(a|A){1,8}(A*)*$', '^a*a*a*a*a*a*$']) {
    for (const length of [100, 20_000])
      expect(compilePattern(source).exec(`${'a'.repeat(length)}!`), source).toBeNull();
  }
});

it.each([
  ['(?!a)', /lookahead/],
  ['(a)\\1', /backreference/],
  ['\\p{L}', /\\p is not supported/],
  ['[[:digit:]]', /not supported/],
  ['(a){20}', /repeated too often/],
  ['a{99999}', /too large/],
  [`${'a?'.repeat(40)}aaaa`, /too many optional parts/],
])('refuses %s with the reason', (source, reason) => {
  expect(() => compilePattern(source)).toThrow(reason);
});
