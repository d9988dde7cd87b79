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

export const splitList = (text: string) =>
  text
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean);
