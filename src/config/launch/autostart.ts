import type { Snippet, SnippetWriter } from './clients.js';
import { argvOf, type CommandLine, quoteForBatchFile } from './command-line.js';

/** systemd expands `%` everywhere, and `$` in arguments but not in the program's path. */
function quoteForSystemd(word: string, index: number): string {
  const quoted = JSON.stringify(word).replaceAll('%', '%%');
  return index === 0 ? quoted : quoted.replaceAll('$', '$$$$');
}

const systemd = (line: CommandLine): Snippet => ({
  advice: 'Save this as ~/.config/systemd/user/afterlog.service, then run: systemctl --user enable --now afterlog',
  text: `[Unit]
Description=Afterlog recorder

[Service]
ExecStart=${argvOf(line).map(quoteForSystemd).join(' ')}
Restart=on-failure

[Install]
WantedBy=default.target`,
});

const xmlText = (text: string) => text.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);

function launchd(line: CommandLine): Snippet {
  const words = argvOf(line).map((word) => `    <string>${xmlText(word)}</string>`);
  return {
    advice: 'Save this as ~/Library/LaunchAgents/afterlog.plist. It takes effect at the next login:',
    text: `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key>
  <string>afterlog</string>
  <key>ProgramArguments</key>
  <array>
${words.join('\n')}
  </array>
  <key>RunAtLoad</key>
  <true/>
  <key>KeepAlive</key>
  <dict>
    <key>SuccessfulExit</key>
    <false/>
  </dict>
</dict>
</plist>`,
  };
}

function startupScript(line: CommandLine): Snippet {
  const words = argvOf(line).map(quoteForBatchFile);
  return {
    advice: 'Save this, as UTF-8, as afterlog.cmd in the Startup folder (Win+R, shell:startup):',
    // The code page comes first, so that a path outside ASCII is read as it was written.
    text: ['@chcp 65001 >nul', `@start "Afterlog" /min ${words.join(' ')}`].join('\r\n'),
  };
}

export const autostart: SnippetWriter = (line, platform) => {
  if (platform === 'win32') return startupScript(line);
  return platform === 'darwin' ? launchd(line) : systemd(line);
};
