import { type AST, RegExpParser } from '@eslint-community/regexpp';
import { sumOf } from './collections.js';

// V8's linear engine cannot ignore case, or repeat anything more than 16 times by count. Both can be spelt out.

const MAX_SOURCE_LENGTH = 4096;
const MAX_REWRITTEN_LENGTH = 16_384;
const MAX_COMPILER_PATHS = 50_000;
const ONE_PATH = [1, 1, 1, 1, 1];

const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

let casedLetters: string | undefined;

/** The letters that a character or class matches only when case is ignored, escaped for use in a class. */
function otherCases(atom: string): string {
  casedLetters ??= Array.from({ length: 0x10000 }, (_, code) => String.fromCharCode(code))
    .filter((character) => character.toLowerCase() !== character.toUpperCase())
    .join('');
  const others = casedLetters.replace(new RegExp(atom, 'g'), '').match(new RegExp(atom, 'gi'));
  return others?.map(escaped).join('') ?? '';
}

function character({ raw, value }: AST.Character): string {
  const text = String.fromCharCode(value);
  // JavaScript reads \p{L}, \A and \z as plain letters, which is never what their writer meant.
  if (/^\\[a-z]$/i.test(raw) && raw.endsWith(text)) throw new Error(`${raw} is not supported`);
  return /\w/.test(text) ? text : escaped(text);
}

function classMember(node: AST.CharacterClassElement): string {
  if (node.type === 'CharacterClassRange') return `${character(node.min)}-${character(node.max)}`;
  return node.type === 'Character' ? character(node) : node.raw;
}

class Rewriter {
  readonly groupNames: string[] = [];
  readonly #ignoreCase: boolean;
  #captures = 0;

  constructor(ignoreCase: boolean) {
    this.#ignoreCase = ignoreCase;
  }

  alternatives(alternatives: AST.Alternative[]): string {
    return alternatives.map(({ elements }) => elements.map((node) => this.#element(node)).join('')).join('|');
  }

  #element(node: AST.Element): string {
    switch (node.type) {
      case 'Character':
        return this.#class(character(node));
      case 'CharacterClass':
        if (/\[:[a-z]+:\]$/.test(node.raw)) throw new Error('Classes such as [:digit:] are not supported');
        return this.#class(node.elements.map(classMember).join(''), node.negate);
      case 'Group':
        return `(?:${this.alternatives(node.alternatives)})`;
      case 'CapturingGroup':
        this.#captures++;
        if (node.name) this.groupNames.push(node.name);
        return `(${node.name ? `?<${node.name}>` : ''}${this.alternatives(node.alternatives)})`;
      case 'Quantifier':
        return this.#repeat(node);
      case 'Backreference':
        throw new Error(`A backreference (${node.raw}) cannot be matched in linear time`);
      default:
        if ('alternatives' in node) throw new Error(`A ${node.kind} cannot be matched in linear time`);
        return node.raw;
    }
  }

  #class(members: string, negate = false): string {
    const all = members + (this.#ignoreCase ? otherCases(`[${members}]`) : '');
    return !negate && /^(\w|\\u\w{4})$/.test(all) ? all : `[${negate ? '^' : ''}${all}]`;
  }

  #repeat({ element, min, max, greedy, raw }: AST.Quantifier): string {
    const capturesBefore = this.#captures;
    const once = this.#element(element);
    const isCounted = min > 1 || (max > 1 && max < Infinity);
    // Copies of a capturing group would be further groups.
    if (!isCounted || this.#captures > capturesBefore) return once + raw.slice(element.raw.length);
    const optional = max === Infinity ? 0 : max - min;
    checkLength(once.length * min + (once.length + 5) * optional);
    const lazy = greedy ? '' : '?';
    const rest = max === Infinity ? `${once}*${lazy}` : `(?:${once}`.repeat(optional) + `)?${lazy}`.repeat(optional);
    return once.repeat(min) + rest;
  }
}

function checkLength(length: number): void {
  if (length > MAX_REWRITTEN_LENGTH) throw new Error('It is too large once its repeats are spelt out. Use + or *');
}

/**
 * At each choice, V8's compiler follows every path through the next four characters, and cannot be interrupted. Forty
 * `a?` in a row keep it busy for seconds. `paths[n]` counts the paths through the next `n` characters.
 */
function checkCompilerWork(pattern: AST.Pattern): void {
  let work = 0;
  function choice(branches: number[][]): number[] {
    const paths = ONE_PATH.map((_, n) => (n === 0 ? 1 : sumOf(branches, (branch) => branch[n] ?? 0)));
    if (branches.length > 1) work += Math.max(...paths);
    if (work > MAX_COMPILER_PATHS) throw new Error('It has too many optional parts in a row');
    return paths;
  }
  function pathsFrom(next: number[], node: AST.Pattern | AST.Element): number[] {
    work++;
    if (node.type === 'Assertion') return next;
    if ('alternatives' in node)
      return choice(node.alternatives.map(({ elements }) => elements.reduceRight(pathsFrom, next)));
    if (node.type !== 'Quantifier') return [1, ...next.slice(0, -1)];
    const repeated = choice([pathsFrom(next, node.element), next]);
    return node.min === 0 ? repeated : pathsFrom(repeated, node.element);
  }
  pathsFrom(ONE_PATH, pattern);
}

const parse = (source: string) => new RegExpParser({ ecmaVersion: 2023 }).parsePattern(source);

/** Returns a pattern that matches the same, without flags or counted repeats. Throws with the reason if there is none. */
export function toLinearSyntax(source: string, ignoreCase: boolean): { rewritten: string; groupNames: string[] } {
  if (source.length > MAX_SOURCE_LENGTH) throw new Error(`It is longer than ${MAX_SOURCE_LENGTH} characters`);
  const plain = source.replace(/^\(\?i\)/, '').replace(/(?<!\\)\(\?P</g, '(?<');
  const rewriter = new Rewriter(ignoreCase || source.startsWith('(?i)'));
  const rewritten = rewriter.alternatives(parse(plain).alternatives);
  checkLength(rewritten.length);
  checkCompilerWork(parse(rewritten));
  return { rewritten, groupNames: rewriter.groupNames };
}
