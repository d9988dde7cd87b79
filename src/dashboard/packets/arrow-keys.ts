const STEPS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1, PageDown: 8, PageUp: -8 };

/**
 * Moves the focus among the links of one class in a list. A list that has this keeps only a row or two in the tab
 * order, so that what lies behind a hundred rows is still a few keys away.
 */
export function moveWithArrows(event: KeyboardEvent & { currentTarget: HTMLElement }): void {
  const [step, { target }] = [STEPS[event.key], event];
  if (!step || !(target instanceof HTMLAnchorElement)) return;
  const links = [...event.currentTarget.querySelectorAll('a')].filter((link) => link.className === target.className);
  links[Math.max(0, Math.min(links.length - 1, links.indexOf(target) + step))]?.focus();
  event.preventDefault();
}
