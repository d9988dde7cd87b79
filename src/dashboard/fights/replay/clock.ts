import { useEffect, useRef, useState } from 'preact/hooks';
import { linkWith } from '../../route.js';

/** Browsers limit how often an address may change, so it follows only once the time has come to rest. */
const SETTLE_MS = 150;

/** The instant that a replay shows. `addressMs` is its `at` parameter, which is kept up to date while it is paused. */
export function useClock(addressMs: number, endMs: number) {
  const [ownMs, setOwnMs] = useState(addressMs);
  const [isPlaying, setPlaying] = useState(false);
  const [speed, setSpeed] = useState(1);
  const written = useRef(addressMs);
  const atMs = Math.max(0, Math.min(endMs, ownMs));
  const isAtEnd = atMs >= endMs;

  useEffect(() => {
    if (addressMs !== written.current) setOwnMs(addressMs);
    written.current = addressMs;
  }, [addressMs]);

  useEffect(() => {
    if (isPlaying || Math.round(atMs) === written.current) return;
    const timer = setTimeout(() => {
      written.current = Math.round(atMs);
      location.replace(linkWith({ at: written.current }));
    }, SETTLE_MS);
    return () => clearTimeout(timer);
  }, [atMs, isPlaying]);

  useEffect(() => {
    if (!isPlaying) return;
    if (isAtEnd) return setPlaying(false);
    let before = performance.now();
    let frame = requestAnimationFrame(function advance() {
      const passedMs = performance.now() - before;
      before += passedMs;
      setOwnMs((ms) => Math.max(0, ms) + speed * passedMs);
      frame = requestAnimationFrame(advance);
    });
    return () => cancelAnimationFrame(frame);
  }, [isPlaying, isAtEnd, speed]);

  function toggle() {
    if (isAtEnd && !isPlaying) setOwnMs(0);
    setPlaying(!isPlaying);
  }
  return { atMs, seek: setOwnMs, isPlaying, toggle, speed, setSpeed };
}

export type Clock = ReturnType<typeof useClock>;
