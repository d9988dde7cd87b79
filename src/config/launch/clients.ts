import { type CommandLine, shellText } from './command-line.js';

export interface Snippet {
  /** What to do with the text. */
  advice: string;
  text: string;
}

export type SnippetWriter = (line: CommandLine, platform: NodeJS.Platform) => Snippet;

const json = (value: object) => JSON.stringify(value, null, 2);

const mergedInto =
  (location: (platform: NodeJS.Platform) => string): SnippetWriter =>
  (line, platform) => ({
    advice: `Merge this into ${location(platform)}:`,
    text: json({ mcpServers: { afterlog: line } }),
  });

const atHome = (platform: NodeJS.Platform, path: string) =>
  platform === 'win32' ? `%USERPROFILE%\\${path.replaceAll('/', '\\')}` : `~/${path}`;

export const CLIENTS: Record<string, SnippetWriter> = {
  'claude-code': (line, platform) => ({
    // PowerShell would swallow the bare `--`.
    advice: platform === 'win32' ? 'Run this in Command Prompt:' : 'Run this:',
    text: `claude mcp add --transport stdio --scope user afterlog -- ${shellText(line, platform)}`,
  }),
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
  gemini: mergedInto(
    (platform) =>
      `${atHome(platform, '.gemini/settings.json')} (Gemini CLI disables MCP servers in untrusted folders: trust yours with /permissions)`,
  ),
};
