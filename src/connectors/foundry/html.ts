import { compile, type SelectorDefinition } from 'html-to-text';
import { LIMITS } from '../../common/limits.js';

/** Foundry sends these elements to every browser and hides them there. `data-visibility` is used by pf2e. */
const GM_ONLY = [
  '.secret',
  '.gm-only',
  '[hidden]',
  '[data-visibility=gm]',
  '[data-visibility=owner]',
  '[data-visibility=none]',
];

const PLAIN: SelectorDefinition[] = [
  { selector: 'a', format: 'inline' },
  { selector: 'img', format: 'skip' },
  ...['p', 'tr', 'h1', 'h2', 'h3', 'h4', 'h5', 'h6'].map((selector) => ({
    selector,
    format: 'block',
    options: { leadingLineBreaks: 1, trailingLineBreaks: 1 },
  })),
  ...['td', 'th'].map((selector) => ({ selector, format: 'inlineSurround', options: { suffix: ' ' } })),
];

/** A link to a document, which a browser shows as its label. */
const DOCUMENT_LINK = /@\w{1,30}\[[^\]]{1,200}\]\{([^}]{1,200})\}/g;

function converter(selectors: SelectorDefinition[]): (html: string) => string {
  const limits = { maxDepth: 200, maxInputLength: LIMITS.lineBytes };
  const convert = compile({ wordwrap: false, baseElements: { selectors: [] }, limits, selectors });
  return (html) => convert(html).replace(DOCUMENT_LINK, '$1').trim();
}

export const wholeText = converter(PLAIN);

export const publicText = converter([
  ...PLAIN,
  ...GM_ONLY.map((selector) => ({ selector, format: 'skip' })),
  { selector: '.secret.revealed', format: 'block' },
]);
