// The stretch of a fight that the figures cover. It is kept in the address, as `from` and `to` in ms.
import { useLayoutEffect, useState } from 'preact/hooks';
import type { Slice } from '../../combat/analysis/fight.js';
import { formatElapsed, parseElapsed } from '../../common/text.js';
import { navigate, numberParam } from '../route.js';
import { LinkButton } from '../ui/components.js';
import { DraftInput } from '../ui/inputs.js';
import { type Fight, isRunning } from './fight-data.js';

type Texts = { from?: string; to?: string };

/** A drag over a fight shorter than this snaps to tenths of a second, and otherwise to seconds. */
const SHORT_FIGHT_MS = 30_000;

export const longestMs = (fights: Fight[]) => Math.max(...fights.map(({ durationMs }) => durationMs));

/** Exact, so that typing what a box shows gives the same figures. */
function formatBound(ms: number | undefined): string {
  if (ms === undefined) return '';
  return formatElapsed(ms) + ((ms % 1000) / 1000).toFixed(3).replace(/^0|\.?0+$/g, '');
}

/**
 * A bound at either end is left open, since a fight's last deaths and hits are reported after its end, and its first
 * casts before its start. The end is the length as it is shown, in whole seconds.
 */
function opened({ fromMs = 0, toMs = Infinity }: Slice, fights: Fight[]): Slice {
  const endMs = fights.some(isRunning) ? Infinity : 1000 * Math.floor(longestMs(fights) / 1000);
  return { fromMs: fromMs > 0 ? fromMs : undefined, toMs: toMs < endMs ? toMs : undefined };
}

function problemOf({ fromMs = 0, toMs = Infinity }: Slice, fights: Fight[]): string | undefined {
  if (fromMs > 0 && fromMs >= longestMs(fights))
    return `The slice cannot start at ${formatBound(fromMs)}: the fight is only ${formatElapsed(longestMs(fights))} long.`;
  return toMs <= fromMs ? 'The slice must end after it starts.' : undefined;
}

function parse({ from = '', to = '' }: Texts, fights: Fight[]): { slice?: Slice; problem?: string } {
  const read = (text: string) => parseElapsed(text.trim().replace(',', '.').replace(/\s*s$/i, ''));
  const unread = [from, to].find((text) => text.trim() !== '' && read(text) === undefined);
  if (unread !== undefined) return { problem: `“${unread}” is not a time. Type seconds, such as 90, or 1:30.` };
  const slice = { fromMs: read(from), toMs: read(to) };
  const problem = problemOf(slice, fights);
  return problem ? { problem } : { slice: opened(slice, fights) };
}

function textsIn(params: URLSearchParams): Required<Texts> {
  const textOf = (name: string) => {
    const ms = numberParam(params, name);
    return formatBound(ms === undefined ? ms : Math.max(0, ms));
  };
  return { from: textOf('from'), to: textOf('to') };
}

/** An address with an impossible slice shows the whole fight, and `useSliceForm` says why. */
export const sliceIn = (params: URLSearchParams, fights: Fight[]) => parse(textsIn(params), fights).slice ?? {};

export const isSliced = ({ fromMs, toMs }: Slice) => fromMs !== undefined || toMs !== undefined;
export const describeSlice = ({ fromMs = 0, toMs }: Slice) =>
  `${formatBound(fromMs)} to ${formatBound(toMs) || 'the end'}`;

const show = ({ fromMs, toMs }: Slice) => navigate({ from: fromMs, to: toMs });

export function showDragged(fromMs: number, toMs: number, fights: Fight[]): void {
  const stepMs = longestMs(fights) < SHORT_FIGHT_MS ? 100 : 1000;
  const snap = (ms: number) => stepMs * Math.round(ms / stepMs);
  const slice = { fromMs: snap(fromMs), toMs: Math.max(snap(toMs), snap(fromMs) + stepMs) };
  if (!problemOf(slice, fights)) show(opened(slice, fights));
}

/** The boxes for typing a slice. Refused text stays, since the next bound to be typed may make it right. */
export function useSliceForm(params: URLSearchParams, fights: Fight[], hint?: string) {
  const [typed, setTyped] = useState<Texts>({});
  const shown = textsIn(params);
  const texts = { ...shown, ...typed };
  const { slice, problem } = parse(texts, fights);
  const clear = () => setTyped({});
  useLayoutEffect(clear, [shown.from, shown.to]);
  useLayoutEffect(() => {
    if (!slice || Object.keys(typed).length === 0) return;
    show(slice);
    // If the address stays the same, nothing else would put the text in its usual form.
    if (formatBound(slice.fromMs) === shown.from && formatBound(slice.toMs) === shown.to) clear();
  }, [typed]);

  const box = (name: keyof Texts, placeholder: string) => (
    // biome-ignore lint/a11y/noLabelWithoutControl: DraftInput is the control.
    <label>
      {name}{' '}
      <DraftInput
        class="time"
        placeholder={placeholder}
        aria-invalid={problem !== undefined && name in typed}
        value={texts[name]}
        onCommit={(text) => setTyped((old) => ({ ...old, [name]: text }))}
      />
    </label>
  );
  const controls = (
    <>
      {shown.from || shown.to ? (
        <LinkButton changes={{ from: undefined, to: undefined }}>Whole fight</LinkButton>
      ) : (
        <small class="minor">Drag to select a slice.{hint && ` ${hint}`}</small>
      )}
      {box('from', '0:00')}
      {box('to', formatElapsed(longestMs(fights)))}
    </>
  );
  return { controls, problem };
}
