import { readFileSync } from 'node:fs';

/** The code blocks of one language on a page of the manual. */
export const blocksOf = (page, language) =>
  [...readFileSync(page, 'utf8').matchAll(new RegExp(`\`\`\`${language}\\n(.*?)\`\`\``, 'gs'))].map(([, text]) => text);

/** An ellipsis on the page stands for any text. */
export function asPattern(shown) {
  const parts = shown.trim().split(/\s*…\s*/);
  return new RegExp(`^${parts.map((part) => part.replace(/\W/g, '\\$&')).join('.*')}\\s*$`, 's');
}
