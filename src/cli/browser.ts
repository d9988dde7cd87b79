import { spawn } from 'node:child_process';
import { inform } from './terminal.js';

function opener(): [command: string, ...args: string[]] {
  if (process.env.BROWSER) return [process.env.BROWSER];
  if (process.platform === 'win32') return ['rundll32', 'url.dll,FileProtocolHandler'];
  return [process.platform === 'darwin' ? 'open' : 'xdg-open'];
}

export function openInBrowser(link: string): void {
  const [launcher, ...args] = opener();
  spawn(launcher, [...args, link], { stdio: 'ignore', detached: true })
    .on('error', () => inform(`Cannot run ${launcher}. Paste the link into a browser.`))
    .unref();
}
