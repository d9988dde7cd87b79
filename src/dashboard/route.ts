import { useEffect, useState } from 'preact/hooks';

export type Params = Record<string, string | number | undefined>;

/** A view keeps all its state in the URL: `#/fights?id=…&from=…`. */
function currentRoute() {
  const [path = '', ...query] = location.hash.replace(/^#\/?/, '').split('?');
  return { page: path, params: new URLSearchParams(query.join('?')) };
}

export function useRoute() {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const update = () => setRoute(currentRoute());
    update();
    addEventListener('hashchange', update);
    return () => removeEventListener('hashchange', update);
  }, []);
  return route;
}

export interface PageProps {
  params: URLSearchParams;
}

export function linkTo(page: string, params: Params = {}): string {
  const present = Object.entries(params).filter(([, value]) => value !== undefined && value !== '');
  const query = new URLSearchParams(present.map(([name, value]) => [name, String(value)])).toString();
  return `#/${page}${query && `?${query}`}`;
}

/** A link to the current view, with some parameters changed. */
export function linkWith(changes: Params): string {
  const { page, params } = currentRoute();
  return linkTo(page, { ...Object.fromEntries(params), ...changes });
}

export const navigate = (changes: Params) => location.assign(linkWith(changes));

export function numberParam(params: URLSearchParams, name: string): number | undefined {
  const value = Number.parseInt(params.get(name) ?? '', 10);
  return Number.isNaN(value) ? undefined : value;
}

/** A comma inside brackets or quotes belongs to its item. An apostrophe within a word, as in Y'shtola, is no quote. */
const LIST_ITEM = /(?:"(?:\\.|[^"])*"|(?<![\p{L}\p{N}])'[^']*'|\([^)]*\)|\[[^\]]*\]|\{[^}]*\}|[^,])+/gu;

export const splitList = (text: string) => (text.match(LIST_ITEM) ?? []).map((item) => item.trim()).filter(Boolean);

/** Writes a name so that `namesIn` reads it back exactly. */
export const asListItem = (name: string) => (/^\s|\s$|[,"']/.test(name) ? `"${name.replace(/["\\]/g, '\\$&')}"` : name);

/** The names in a typed list. Text without quotes may also be one name that holds a comma. */
export function namesIn(text: string): string[] {
  const unquoted = (item: string) => /^(["'])(.*)\1$/s.exec(item)?.[2]?.replace(/\\(["\\])/g, '$1') ?? item;
  const names = splitList(text).map(unquoted);
  return names.length > 1 && !text.includes('"') ? [...names, text.trim()] : names;
}
