import { type CommandLine, windowsWord, wordsOf } from '../command-line.js';

export interface Recipe {
  /** What to do with the text. */
  advice: string;
  text: string;
}

export type Writer = (line: CommandLine, platform: NodeJS.Platform) => Recipe;

const json = (value: object) => JSON.stringify(value, null, 2);

const posixWord = (word: string) => (/^[\w./:@+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

const mergedInto =
  (place: (platform: NodeJS.Platform) => string): Writer =>
  (line, platform) => ({
    advice: `Merge this into ${place(platform)}:`,
    text: json({ mcpServers: { afterlog: line } }),
  });

const atHome = (platform: NodeJS.Platform, path: string) =>
  platform === 'win32' ? `%USERPROFILE%\\${path.replaceAll('/', '\\')}` : `~/${path}`;

export const CLIENTS: Record<string, Writer> = {
  'claude-code': (line, platform) => {
    const words = wordsOf(line).map(platform === 'win32' ? windowsWord : posixWord);
    return {
      // PowerShell takes a bare `--` for itself.
      advice: platform === 'win32' ? 'Run this in Command Prompt:' : 'Run this:',
      text: `claude mcp add --transport stdio --scope user afterlog -- ${words.join(' ')}`,
    };
  },
  'claude-desktop': mergedInto(
    () => 'claude_desktop_config.json (Settings, Developer, Edit Config), then restart Claude',
  ),
  // A JSON string is also a TOML string.
  codex: ({ command, args }, platform) => ({
    advice: `Add this to ${atHome(platform, '.codex/config.toml')}:`,
    text: [
      '[mcp_servers.afterlog]',
      `command = ${JSON.stringify(command)}`,
      `args = [${args.map((arg) => JSON.stringify(arg)).join(', ')}]`,
      'startup_timeout_sec = 30',
    ].join('\n'),
  }),
  cursor: mergedInto((platform) => atHome(platform, '.cursor/mcp.json')),
  vscode: (line) => ({
    advice: "Merge this into .vscode/mcp.json, or your profile's mcp.json (the command MCP: Open User Configuration):",
    text: json({ servers: { afterlog: { type: 'stdio', ...line } } }),
  }),
  gemini: mergedInto((platform) => atHome(platform, '.gemini/settings.json')),
};
